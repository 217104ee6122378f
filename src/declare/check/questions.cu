/* Questions about a type, which any complete type can answer. questions.cl gives OpenCL the same. */
#ifndef DEVCOPY_IS
#undef static_assert
struct __half;
struct __nv_bfloat16;
struct devcopy_none {};
template <class _T> struct devcopy_type { typedef _T _Type; };
template <unsigned long long _N> struct devcopy_number { static const unsigned long long _Value = _N; };
template <class _T, class _U> struct devcopy_equal : devcopy_number<0> {};
template <class _T> struct devcopy_equal<_T, _T> : devcopy_number<1> {};
template <class _T> struct devcopy_bare : devcopy_type<_T> {};
template <class _T> struct devcopy_bare<const _T> : devcopy_bare<_T> {};
template <class _T> struct devcopy_bare<volatile _T> : devcopy_bare<_T> {};
template <class _T> struct devcopy_bare<const volatile _T> : devcopy_bare<_T> {};
template <class _T> struct devcopy_bare<_T *__restrict__> : devcopy_type<_T *> {};
template <class _T> struct devcopy_inner : devcopy_type<devcopy_none>, devcopy_number<0> {};
template <class _T> struct devcopy_inner<_T *> : devcopy_type<_T>, devcopy_number<1> {};
template <class _T, decltype(sizeof 0) _N> struct devcopy_inner<_T[_N]> : devcopy_type<_T>, devcopy_number<2> {};
template <class _T> struct devcopy_size : devcopy_number<sizeof(_T)> {};
template <> struct devcopy_size<void> : devcopy_number<1> {};
template <class _T> auto devcopy_bits(int) -> devcopy_equal<decltype(_T::bits), unsigned short>;
template <class _T> devcopy_number<0> devcopy_bits(long);

/* A kernel's parameters: the first, the rest, and how many there are. */
template <class... _P> struct devcopy_list : devcopy_type<devcopy_none>, devcopy_number<0> {
    typedef devcopy_list _Rest;
};
template <class _T, class... _P>
struct devcopy_list<_T, _P...> : devcopy_type<_T>, devcopy_number<1 + sizeof...(_P)> {
    typedef devcopy_list<_P...> _Rest;
};
template <class... _P> devcopy_list<_P...> devcopy_parameters(void (*)(_P...));

#define DEVCOPY_CLAIM static_assert
#define DEVCOPY_BARE(T) devcopy_bare<T>::_Type
#define DEVCOPY_IS(T, U) devcopy_equal<DEVCOPY_BARE(T), U>::_Value
#define DEVCOPY_MEMBER(S, member) decltype(((S *)0)->member)
#ifdef __CUDACC_RTC__
#define DEVCOPY_PLACE(S, member) __INTADDR__(&((S *)0)->member)
#else
#define DEVCOPY_PLACE(S, member) __builtin_offsetof(S, member)
#endif
#define DEVCOPY_SIZE(T) devcopy_size<DEVCOPY_BARE(T)>::_Value
#define DEVCOPY_INNER(T) devcopy_inner<DEVCOPY_BARE(T)>::_Type
#define DEVCOPY_IS_POINTER(T) (devcopy_inner<DEVCOPY_BARE(T)>::_Value == 1)
#define DEVCOPY_IS_ARRAY(T) (devcopy_inner<DEVCOPY_BARE(T)>::_Value == 2)
#define DEVCOPY_IS_STRUCT(T) __is_class(T)
#define DEVCOPY_IS_UNION(T) __is_union(T)
#define DEVCOPY_IS_ENUM(T) __is_enum(T)
#define DEVCOPY_IS_CONST(T) devcopy_equal<T, const T>::_Value
#define DEVCOPY_WRAPS_BITS(T) decltype(devcopy_bits<T>(0))::_Value
#define DEVCOPY_SPACE(T) 1
#define DEVCOPY_IN_GLOBAL(T) 1
/* Defines name<T>(0), which tells whether a T can be made from these initialisers. */
#define DEVCOPY_TAKES(name, ...) \
    template <class _T> constexpr auto name(int) -> decltype((void)_T{__VA_ARGS__}, true) { return true; } \
    template <class _T> constexpr bool name(long) { return false; }
#endif
