// The templates with which inquiry.rs asks about types.
// There is no block comment here, as its end would close one that the source has left open.
#undef static_assert
template <unsigned long long...> struct devcopy_numbers {};
template <class _T> struct devcopy_same { typedef _T devcopy_t; };
template <class _T> struct devcopy_unqualified : devcopy_same<_T> {};
template <class _T> struct devcopy_unqualified<_T &> : devcopy_unqualified<_T> {};
template <class _T> struct devcopy_unqualified<const _T> : devcopy_unqualified<_T> {};
// The type without a reference and const. An incomplete type becomes char.
template <class _T, class = char> struct devcopy_complete : devcopy_same<char> {};
template <class _T> struct devcopy_complete<_T, decltype(char(sizeof(_T)))> : devcopy_same<_T> {};
template <class _T> struct devcopy_plain : devcopy_complete<typename devcopy_unqualified<_T>::devcopy_t> {};
template <class _T> struct devcopy_is_const { static const bool _Value = false; };
template <class _T> struct devcopy_is_const<const _T> { static const bool _Value = true; };

// The value of a kernel's parameter _N, or its target. Only a function cannot be const, and a pointer to one is a value.
template <class _T, bool = devcopy_is_const<const _T>::_Value> struct devcopy_target : devcopy_unqualified<_T> {};
template <class _T> struct devcopy_target<_T, false> : devcopy_same<_T *> {};
template <class _T> struct devcopy_base : devcopy_unqualified<_T> {};
template <class _T> struct devcopy_base<_T &> : devcopy_target<_T> {};
template <class _T> struct devcopy_base<_T *> : devcopy_target<_T> {};
template <class _T> struct devcopy_base<_T *__restrict__> : devcopy_target<_T> {};
template <int _N, class _T, class... _P> struct devcopy_nth : devcopy_nth<_N - 1, _P...> {};
template <class _T, class... _P> struct devcopy_nth<0, _T, _P...> : devcopy_base<_T> {};
template <int _N, class... _P> devcopy_nth<_N, _P...> devcopy_parameter(void (*)(_P...));

// An array of the innermost _Rank dimensions of an array.
template <class _T> struct devcopy_rank { static const int _Value = 0; };
template <class _T, decltype(sizeof 0) _N> struct devcopy_rank<_T[_N]> {
    static const int _Value = 1 + devcopy_rank<_T>::_Value;
};
template <class _T, int _Rank, bool = (devcopy_rank<_T>::_Value > _Rank)> struct devcopy_peel : devcopy_same<_T> {};
template <class _T, decltype(sizeof 0) _N, int _Rank> struct devcopy_peel<_T[_N], _Rank, true> : devcopy_peel<_T, _Rank> {};
template <class _T, int _Rank> struct devcopy_peel<_T &, _Rank, false> : devcopy_peel<_T, _Rank> {};

// DWARF shows the three arguments in the members of this type.
template <int _N, unsigned long long _Align, class _T> union devcopy_box {
    _T *devcopy_value;
    char devcopy_align[_Align];
    char devcopy_number[_N + 1];
};
// Instantiating devcopy_ask##n defines the function devcopy_answer##n, which uses a box. A private type cannot be
// an argument of a kernel, so a friend carries it out. Overloads of one name would take quadratic time.
// Arithmetic on a pointer makes DWARF describe its target in full, even if that is an abstract class.
#define DEVCOPY_ASKER(n) \
    __device__ void devcopy_answer##n(); \
    template <unsigned long long _Align, class _T> struct devcopy_ask##n { \
        friend __device__ void devcopy_answer##n() { \
            devcopy_box<n, _Align, _T> devcopy_variable = {}; \
            devcopy_variable.devcopy_value++; \
        } \
    };
