/* Questions that any type can answer. One that does not apply gives `devcopy_none` or 0, and no error. */
/* DEVCOPY_CU_WORD_x stands for the word x, or for a word that no type has if x is a macro. */
#undef static_assert
typedef unsigned long long devcopy_u64;
struct devcopy_none {};
template <class _T> struct devcopy_type { typedef _T _Type; };
template <devcopy_u64 _N> struct devcopy_number { static const devcopy_u64 _Value = _N; };
template <bool _If, class _T, class _U> struct devcopy_pick : devcopy_type<_T> {};
template <class _T, class _U> struct devcopy_pick<false, _T, _U> : devcopy_type<_U> {};
template <class _T, class _U> struct devcopy_equal : devcopy_number<0> {};
template <class _T> struct devcopy_equal<_T, _T> : devcopy_number<1> {};
template <class _T> struct devcopy_bare : devcopy_type<_T> {};
template <class _T> struct devcopy_bare<const _T> : devcopy_bare<_T> {};
template <class _T> struct devcopy_bare<volatile _T> : devcopy_bare<_T> {};
template <class _T> struct devcopy_bare<const volatile _T> : devcopy_bare<_T> {};
template <class _T> struct devcopy_bare<_T *__restrict__> : devcopy_type<_T *> {};
template <class _T> struct devcopy_inner : devcopy_type<devcopy_none>, devcopy_number<0> {};
/* Only a function cannot be const, and a pointer to one counts as a value. */
template <class _T> struct devcopy_inner<_T *>
    : devcopy_type<_T>, devcopy_number<!devcopy_equal<const _T, typename devcopy_bare<_T>::_Type>::_Value> {};
template <class _T, decltype(sizeof 0) _N> struct devcopy_inner<_T[_N]> : devcopy_type<_T>, devcopy_number<2> {};
template <class _T, class = void> struct devcopy_size : devcopy_number<0> { static const devcopy_u64 _Align = 0; };
template <> struct devcopy_size<void> : devcopy_number<0> { static const devcopy_u64 _Align = 0; };
template <class _T> struct devcopy_size<_T, decltype((void)sizeof(_T))> : devcopy_number<sizeof(_T)> {
    static const devcopy_u64 _Align = alignof(_T);
};
template <class _T, devcopy_u64 _Align> constexpr bool devcopy_is_empty() {
    if constexpr (devcopy_size<_T>::_Value == _Align && devcopy_size<_T>::_Align == _Align) return __is_empty(_T);
    else return false;
}
/* Whether _T is a class that the host cannot fill, as it is only declared or has virtual functions. */
template <class _T> constexpr bool devcopy_is_handle() {
    if constexpr (devcopy_size<_T>::_Value > 0) return __is_polymorphic(_T);
    else return __is_class(_T) || __is_union(_T);
}
/* A reference is passed as a pointer. */
template <class _T> struct devcopy_passed : devcopy_type<_T> {};
template <class _T> struct devcopy_passed<_T &> : devcopy_type<_T *> {};
#define DEVCOPY_CU_BARE(T) devcopy_bare<T>::_Type
#define DEVCOPY_CU_IS(T, U) devcopy_equal<DEVCOPY_CU_BARE(T), U>::_Value
#define DEVCOPY_CU_SIZE(T) devcopy_size<DEVCOPY_CU_BARE(T)>::_Value
#define DEVCOPY_CU_ALIGN(T) devcopy_size<DEVCOPY_CU_BARE(T)>::_Align
#define DEVCOPY_CU_INNER(T) devcopy_inner<DEVCOPY_CU_BARE(T)>::_Type
#define DEVCOPY_CU_IS_POINTER(T) (devcopy_inner<DEVCOPY_CU_BARE(T)>::_Value == 1)
#define DEVCOPY_CU_IS_ARRAY(T) (devcopy_inner<DEVCOPY_CU_BARE(T)>::_Value == 2)
#define DEVCOPY_CU_IS_CONST(T) devcopy_equal<T, const T>::_Value

/* The message of one claim. The compiler prints `_In_C`, which is a type or a number. */
#define DEVCOPY_CU_MESSAGE(name, kind, text) \
    template <bool _Holds, kind _In_C> struct name : devcopy_number<_Holds> { static_assert(_Holds, text); };

/* Defines devcopy_class_NAME<T>. A class knows its own name, so the source need not have declared it. */
#define DEVCOPY_CU_CLASS(name) \
    template <class _T, class = void> struct devcopy_class_##name : devcopy_number<0> {}; \
    template <class _T> \
    struct devcopy_class_##name<_T, decltype((void)((_T *)0)->_T::DEVCOPY_CU_WORD_##name::operator=(*(_T *)0))> : devcopy_number<1> {};

/* Defines devcopy_constant_NAME, which looks for NAME in an enum. */
template <class _E, class... _Names> struct devcopy_constant : devcopy_number<0> { static const long long _Tag = 0; };
template <class _E, class _Name, class... _Rest> struct devcopy_constant<_E, _Name, _Rest...>
    : devcopy_pick<_Name::template _In<_E>::_Value, typename _Name::template _In<_E>, devcopy_constant<_E, _Rest...>>::_Type {};
#define DEVCOPY_CU_CONSTANT(name) struct devcopy_constant_##name { \
    template <class _E, class = void> struct _In : devcopy_number<0> {}; \
    template <class _E> struct _In<_E, decltype((void)_E::DEVCOPY_CU_WORD_##name)> : devcopy_number<1> { \
        static const long long _Tag = (long long)_E::DEVCOPY_CU_WORD_##name; \
    }; \
};

/* What a class has under a name. */
enum { devcopy_absent, devcopy_public, devcopy_bit_field, devcopy_private };
template <class _T, devcopy_u64 _At> struct devcopy_member : devcopy_type<_T> { static const devcopy_u64 _Offset = _At; };
template <class _M, class _S> void devcopy_is_member(_M _S::*);
/* NVRTC has no `offsetof`. Where nvcc can do without it, an undefined type causes fewer errors. */
#if defined(__CUDACC_RTC__) || (defined(__CUDACC_VER_MAJOR__) && __CUDACC_VER_MAJOR__ >= 13)
#define DEVCOPY_CU_PLACE(S, member) __INTADDR__(&((S *)0)->member)
#else
#define DEVCOPY_CU_PLACE(S, member) __builtin_offsetof(S, member)
#endif
/* Defines devcopy_name_NAME, which looks for the member NAME. A class that inherits from `_Stand_in` and
   from another class finds the name ambiguous if that class has it too, even in private. */
#define DEVCOPY_CU_NAME(name) struct devcopy_name_##name { \
    struct _Stand_in { char DEVCOPY_CU_WORD_##name; }; \
    template <class _S, class = void> struct _Public : devcopy_number<0>, devcopy_member<devcopy_none, 0> {}; \
    template <class _S> struct _Public<_S, decltype(devcopy_is_member(&_S::DEVCOPY_CU_WORD_##name), (void)&((_S *)0)->DEVCOPY_CU_WORD_##name)> \
        : devcopy_number<1>, devcopy_type<decltype(_S::DEVCOPY_CU_WORD_##name)> { static const devcopy_u64 _Offset = DEVCOPY_CU_PLACE(_S, DEVCOPY_CU_WORD_##name); }; \
    template <class _S> static auto _Declared(int) -> devcopy_type<decltype(((_S *)0)->DEVCOPY_CU_WORD_##name)>; \
    template <class _S> static devcopy_type<devcopy_none> _Declared(long); \
    template <class _S> static auto _Has_address(int) -> decltype((void)&_S::DEVCOPY_CU_WORD_##name, devcopy_number<1>()); \
    template <class _S> static devcopy_number<0> _Has_address(long); \
    template <class _S> static auto _Is_other(int) -> decltype((void)(((_S *)0)->DEVCOPY_CU_WORD_##name)(), devcopy_number<1>()); \
    template <class _S> static auto _Is_other(long) -> decltype((void)(typename _S::DEVCOPY_CU_WORD_##name *)0, devcopy_number<1>()); \
    template <class _S> static devcopy_number<0> _Is_other(...); \
};
template <class _S, class _Name> struct devcopy_both : _S, _Name::_Stand_in {};
template <class _S, class _Name> constexpr int devcopy_kind() {
    typedef typename decltype(_Name::template _Declared<_S>(0))::_Type _Declared;
    if constexpr (!__is_class(_S) && !__is_union(_S)) return devcopy_absent;
    else if constexpr (!devcopy_size<_S>::_Value) return devcopy_absent;
    else if constexpr (_Name::template _Public<_S>::_Value) return devcopy_public;
    else if constexpr (decltype(_Name::template _Has_address<_S>(0))::_Value) return devcopy_absent;
    else if constexpr (!devcopy_equal<_Declared, devcopy_none>::_Value)
        return __is_enum(_Declared) || !devcopy_equal<typename devcopy_passed<_Declared>::_Type, _Declared>::_Value ? devcopy_absent : devcopy_bit_field;
    else if constexpr (__is_union(_S) || __is_final(_S) || __is_polymorphic(_S)) return devcopy_absent;
    else if constexpr (decltype(_Name::template _Is_other<_S>(0))::_Value) return devcopy_absent;
    else return decltype(_Name::template _Has_address<devcopy_both<_S, _Name>>(0))::_Value ? devcopy_absent : devcopy_private;
}
/* The first of the names that _S has. `_Row` makes each search a type of its own. */
template <int _Row, class _S, class... _Names> struct devcopy_search {
    static const int _Kind = devcopy_absent;
    typedef devcopy_none _Name;
    typedef _S _Owner;
};
template <class _S, class _N> struct devcopy_hit {
    static const int _Kind = devcopy_kind<_S, _N>();
    typedef _N _Name;
    typedef _S _Owner;
};
template <int _Row, class _S, class _N, class... _Rest> struct devcopy_search<_Row, _S, _N, _Rest...>
    : devcopy_pick<devcopy_hit<_S, _N>::_Kind != devcopy_absent, devcopy_hit<_S, _N>, devcopy_search<_Row, _S, _Rest...>>::_Type {};
template <int _Kind, class... _Searches> constexpr int devcopy_count_of = (0 + ... + (_Searches::_Kind == _Kind));

/* The type and the offset of the member that a search has found. */
template <class _Search, int = _Search::_Kind> struct devcopy_found : devcopy_member<devcopy_none, 0> {};
template <class _Search> struct devcopy_found<_Search, devcopy_public>
    : _Search::_Name::template _Public<typename _Search::_Owner> {};
template <class _Search> struct devcopy_found<_Search, devcopy_bit_field>
    : devcopy_member<typename decltype(_Search::_Name::template _Declared<typename _Search::_Owner>(0))::_Type, 0> {};
/* Older NVRTCs take no offset as the argument of a template. */
#if defined(__CUDACC_RTC__) && __CUDACC_VER_MAJOR__ < 13
#define DEVCOPY_CU_OPENS 0
#define DEVCOPY_CU_OPEN(search, name)
#else
/* An explicit instantiation ignores access, and hands out what it has seen through a friend. It cannot be
   left out if the name is absent, so it then looks at the stand-in. Before CUDA 13, the friend must be
   declared before it is defined, which the base class sees to. */
#define DEVCOPY_CU_OPENS 1
template <class _Search, class _Name> struct devcopy_key { friend auto devcopy_opened(devcopy_key); };
template <class _Search, class _Name>
constexpr bool devcopy_opens = _Search::_Kind == devcopy_private && devcopy_equal<typename _Search::_Name, _Name>::_Value;
template <class _Search, class _Name, class _Member, bool = devcopy_opens<_Search, _Name>> struct devcopy_opener {};
template <class _Search, class _Name, class _Member>
struct devcopy_opener<_Search, _Name, _Member, true> : devcopy_key<_Search, _Name> {
    friend auto devcopy_opened(devcopy_key<_Search, _Name>) { return _Member(); }
};
template <class _Search, class _Name> using devcopy_target =
    typename devcopy_pick<devcopy_opens<_Search, _Name>, typename _Search::_Owner, typename _Name::_Stand_in>::_Type;
#define DEVCOPY_CU_OPEN(search, name) \
    typedef devcopy_target<search, devcopy_name_##name> search##_##name; \
    template struct devcopy_opener<search, devcopy_name_##name, \
        devcopy_member<decltype(((search##_##name *)0)->DEVCOPY_CU_WORD_##name), DEVCOPY_CU_PLACE(search##_##name, DEVCOPY_CU_WORD_##name)>>;
template <class _Search> struct devcopy_found<_Search, devcopy_private>
    : decltype(devcopy_opened(devcopy_key<_Search, typename _Search::_Name>())) {};
#endif

/* Initialises a member of type _M, or a number of its size in a union with it. Any other aggregate is
   entered, except a union of more than _Room bytes. */
template <devcopy_u64 _Size> struct devcopy_anonymous {};
template <class _T, class _M, devcopy_u64 _Room> struct devcopy_fit {
    static const bool _Is = devcopy_equal<_T, _M>::_Value || (__is_union(_T) && devcopy_equal<devcopy_anonymous<sizeof(_T)>, _M>::_Value);
    static const bool _Fits = _Is || (!__is_class(_T) && !__is_union(_T) && sizeof(_T) == sizeof(_M));
    static const bool _Spills = !_Is && __is_union(_T) && sizeof(_T) > _Room;
};
template <bool> struct devcopy_if {};
template <> struct devcopy_if<true> : devcopy_type<int> {};
template <class _M, devcopy_u64 _Room> struct devcopy_for {
    template <class _T, typename devcopy_if<devcopy_fit<_T, _M, _Room>::_Fits>::_Type = 0> operator _T() const;
    template <class _T, typename devcopy_if<devcopy_fit<_T, _M, _Room>::_Spills>::_Type = 0> operator _T() const = delete;
};
struct devcopy_anything { template <class _T> operator _T() const; };
template <class _T> struct devcopy_element : devcopy_bare<_T> {};
template <class _T, decltype(sizeof 0) _N> struct devcopy_element<_T[_N]> : devcopy_element<_T> {};
template <class _T> struct devcopy_elements : devcopy_element<typename devcopy_bare<_T>::_Type> {};
#define DEVCOPY_CU_FOR(T, room) devcopy_for<devcopy_elements<T>::_Type, room>()
template <class _S> struct devcopy_base {
    template <class _T, typename devcopy_if<__is_base_of(_T, _S) && !devcopy_equal<_T, _S>::_Value>::_Type = 0> operator _T() const;
};
template <class _S> constexpr auto devcopy_has_base(int) -> decltype((void)_S{devcopy_base<_S>()}, true) { return true; }
template <class _S> constexpr bool devcopy_has_base(long) { return false; }
/* Defines name<T>(), which tells how these values fit the members of T. */
enum { devcopy_unfit, devcopy_exact, devcopy_too_few };
#define DEVCOPY_CU_TAKES(name, ...) \
    template <class _T> constexpr auto name(int) -> decltype((void)_T{__VA_ARGS__}, true) { return true; } \
    template <class _T> constexpr bool name(long) { return false; }
#define DEVCOPY_CU_COUNT(name, ...) \
    DEVCOPY_CU_TAKES(name##_all, __VA_ARGS__) \
    DEVCOPY_CU_TAKES(name##_more, __VA_ARGS__, {}) \
    DEVCOPY_CU_TAKES(name##_other, __VA_ARGS__, devcopy_anything()) \
    DEVCOPY_CU_TAKES(name##_plain, __VA_ARGS__, devcopy_none()) \
    template <class _T> constexpr int name() { \
        if constexpr (!__is_aggregate(_T)) return devcopy_unfit; \
        else if constexpr (!name##_all<_T>(0)) return devcopy_unfit; \
        else return name##_more<_T>(0) || name##_other<_T>(0) || name##_plain<_T>(0) ? devcopy_too_few : devcopy_exact; \
    }

/* A kernel's parameters: the first, the rest, and how many there are. */
template <class _F> struct devcopy_parameters : devcopy_type<devcopy_none>, devcopy_number<0> {
    typedef devcopy_parameters _Rest;
};
template <class _T, class... _P>
struct devcopy_parameters<void(_T, _P...)> : devcopy_passed<_T>, devcopy_number<1 + sizeof...(_P)> {
    typedef devcopy_parameters<void(_P...)> _Rest;
};
struct devcopy_any_kernel { template <class... _P> static devcopy_type<void(_P...)> _Take(void (*)(_P...)); };
/* Defines name<F>(0), whose type stands for that overload of a kernel which has the type F. */
template <class _F, _F *_Kernel> struct devcopy_kernel : devcopy_number<1> {};
#define DEVCOPY_CU_KERNEL_OF(name, ...) \
    template <class _F> devcopy_kernel<_F, __VA_ARGS__> name(int); \
    template <class _F> devcopy_number<0> name(long);
/* Defines name<Taker>(0), whose type holds the type of the one overload that the taker takes. */
#define DEVCOPY_CU_TYPE_OF(name, ...) \
    template <class _Taker> auto name(int) -> decltype(_Taker::_Take(__VA_ARGS__)); \
    template <class _Taker> devcopy_type<devcopy_none> name(long);

/* A variable's type, without those outer dimensions that it has beyond _Rank. */
template <class _T> struct devcopy_rank : devcopy_number<0> {};
template <class _T, decltype(sizeof 0) _N> struct devcopy_rank<_T[_N]> : devcopy_number<1 + devcopy_rank<_T>::_Value> {};
template <class _T, int _Rank, bool = (devcopy_rank<_T>::_Value > _Rank)> struct devcopy_peel : devcopy_type<_T> {};
template <class _T, decltype(sizeof 0) _N, int _Rank> struct devcopy_peel<_T[_N], _Rank, true> : devcopy_peel<_T, _Rank> {};
template <class _T, int _Rank> struct devcopy_peel<_T &, _Rank, false> : devcopy_peel<_T, _Rank> {};
