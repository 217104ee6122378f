// devcopy 1 f363d5209996b9f0 Written from Rust types. Do not edit.
// assertions cuda
// type struct ramp = 8de471312aa557f5

#ifndef DEVCOPY_FILE_7D5406FDFEFC9168
#define DEVCOPY_FILE_7D5406FDFEFC9168
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 161, 177, 1055, 1444
#endif
#undef __half
#undef __nv_bfloat16
#undef bool
#undef char
#undef char2
#undef char3
#undef char4
#undef double
#undef double2
#undef double3
#undef double4
#undef float
#undef float2
#undef float3
#undef float4
#undef int
#undef int2
#undef int3
#undef int4
#undef long
#undef longlong2
#undef longlong3
#undef longlong4
#undef short
#undef short2
#undef short3
#undef short4
#undef signed
#undef uchar2
#undef uchar3
#undef uchar4
#undef uint2
#undef uint3
#undef uint4
#undef ulonglong2
#undef ulonglong3
#undef ulonglong4
#undef unsigned
#undef ushort2
#undef ushort3
#undef ushort4
#undef void
// Questions about a type, which any complete type can answer. questions.cl gives OpenCL the same.
// No block comment may come first: it would close one that the source has left open.
#ifndef DEVCOPY_IS
#undef static_assert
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
/* A class knows its own name, so these need not be declared. */
template <class _T> auto devcopy_is__half(_T *_P) -> decltype((void)_P->_T::__half::operator=(*_P), devcopy_number<1>());
template <class _T>
auto devcopy_is__nv_bfloat16(_T *_P) -> decltype((void)_P->_T::__nv_bfloat16::operator=(*_P), devcopy_number<1>());
devcopy_number<0> devcopy_is__half(...);
devcopy_number<0> devcopy_is__nv_bfloat16(...);
#pragma push_macro("bits")
#undef bits
template <class _T> auto devcopy_bits(int) -> devcopy_equal<decltype(_T::bits), unsigned short>;
template <class _T> devcopy_number<0> devcopy_bits(long);
#pragma pop_macro("bits")
/* This crate's two 16-bit floats differ only in their conversions. */
template <class _T> auto devcopy_f16(_T *_P) -> decltype((void)f16_to_float(*_P), devcopy_number<1>());
template <class _T> auto devcopy_bf16(_T *_P) -> decltype((void)bf16_to_float(*_P), devcopy_number<1>());
devcopy_number<0> devcopy_f16(...);
devcopy_number<0> devcopy_bf16(...);

/* A kernel's parameters: the first, the rest, and how many there are. */
template <class... _P> struct devcopy_list : devcopy_type<devcopy_none>, devcopy_number<0> {
    typedef devcopy_list _Rest;
};
template <class _T, class... _P>
struct devcopy_list<_T, _P...> : devcopy_type<_T>, devcopy_number<1 + sizeof...(_P)> {
    typedef devcopy_list<_P...> _Rest;
};
template <class... _P> devcopy_list<_P...> devcopy_parameters(void (*)(_P...));

/* Initialises a member of type _M, or a number of its size in a union with it. Any other aggregate is
   entered, except a union of more than _Room bytes. */
template <class _T, class _M, unsigned long long _Room> struct devcopy_fit {
    static const bool _Is = devcopy_equal<_T, _M>::_Value;
    static const bool _Fits = _Is || (!__is_class(_T) && !__is_union(_T) && sizeof(_T) == sizeof(_M));
    static const bool _Spills = !_Is && __is_union(_T) && sizeof(_T) > _Room;
};
template <bool> struct devcopy_if {};
template <> struct devcopy_if<true> : devcopy_type<int> {};
template <class _M, unsigned long long _Room> struct devcopy_for {
    template <class _T, typename devcopy_if<devcopy_fit<_T, _M, _Room>::_Fits>::_Type = 0> operator _T() const;
    template <class _T, typename devcopy_if<devcopy_fit<_T, _M, _Room>::_Spills>::_Type = 0> operator _T() const = delete;
};
template <class _T> struct devcopy_element : devcopy_bare<_T> {};
template <class _T> struct devcopy_element<_T &> : devcopy_bare<_T> {};
struct devcopy_anything { template <class _T> operator _T() const; };

#define DEVCOPY_CLAIM static_assert
#define DEVCOPY_BARE(T) devcopy_bare<T>::_Type
#define DEVCOPY_IS(T, U) devcopy_equal<DEVCOPY_BARE(T), U>::_Value
#define DEVCOPY_IS_CALLED(T, name) decltype(devcopy_is##name((devcopy_element<T>::_Type *)0))::_Value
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
#define DEVCOPY_WRAPS_BITS(T, other) (decltype(devcopy_bits<T>(0))::_Value && !decltype(other((T *)0))::_Value)
#define DEVCOPY_SPACE(T) 1
#define DEVCOPY_IN_GLOBAL(T) 1
/* Defines name<T>(0), which tells whether a T can be made from these initialisers. */
#define DEVCOPY_TAKES(name, ...) \
    template <class _T> constexpr auto name(int) -> decltype((void)_T{__VA_ARGS__}, true) { return true; } \
    template <class _T> constexpr bool name(long) { return false; }
#define DEVCOPY_FOR(S, element, room) devcopy_for<devcopy_element<DEVCOPY_MEMBER(S, element)>::_Type, room>()
/* Whether these initialisers leave no member of the aggregate _T over. */
#define DEVCOPY_COUNTS(S, ...) \
    DEVCOPY_TAKES(S##_all, __VA_ARGS__) \
    DEVCOPY_TAKES(S##_more, __VA_ARGS__, {}) \
    DEVCOPY_TAKES(S##_other, __VA_ARGS__, devcopy_anything())
#define DEVCOPY_IS_COUNTED(S) (__is_aggregate(_T) && S##_all<_T>(0) && !S##_more<_T>(0) && !S##_other<_T>(0))
#endif
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic pop
#endif

#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 161, 177, 1055, 1444
#endif
namespace devcopy_file_7d5406fdfefc9168_0 {
using devcopy_t1_0 = struct ramp;
DEVCOPY_CLAIM(DEVCOPY_IS_STRUCT(devcopy_t1_0), "in Rust, Ramp.Ramp is Ramp");
typedef DEVCOPY_BARE(devcopy_t1_0) devcopy_s1;
using devcopy_t2_0 = DEVCOPY_MEMBER(devcopy_s1, start);
DEVCOPY_CLAIM(DEVCOPY_IS(devcopy_t2_0, float), "in Rust, Ramp.start is f32");
DEVCOPY_CLAIM(DEVCOPY_PLACE(devcopy_s1, start) == 0, "in Rust, Ramp.start has offset 0");
using devcopy_t3_0 = DEVCOPY_MEMBER(devcopy_s1, steps);
DEVCOPY_CLAIM((DEVCOPY_IS(devcopy_t3_0, unsigned char) || DEVCOPY_IS(devcopy_t3_0, void) || (DEVCOPY_IS(devcopy_t3_0, char) && (int)(char)-1 > 0) || DEVCOPY_IS_ENUM(devcopy_t3_0)) && DEVCOPY_SIZE(devcopy_t3_0) == 1, "in Rust, Ramp.steps is u8");
DEVCOPY_CLAIM(DEVCOPY_PLACE(devcopy_s1, steps) == 4, "in Rust, Ramp.steps has offset 4");
DEVCOPY_CLAIM(sizeof(devcopy_t1_0) == 8, "in Rust, Ramp has size 8");
DEVCOPY_CLAIM(__alignof__(devcopy_t1_0) == 4, "in Rust, Ramp has alignment 4");
DEVCOPY_COUNTS(devcopy_s1, DEVCOPY_FOR(devcopy_s1, start, 5), DEVCOPY_FOR(devcopy_s1, steps, 1))
#ifndef __cpp_structured_bindings
template <class _T> struct devcopy_s1_members : devcopy_number<(DEVCOPY_IS_COUNTED(devcopy_s1))> {};
DEVCOPY_CLAIM(devcopy_s1_members<devcopy_s1>::_Value, "Ramp has other members in C than in Rust");
#else
template <class _T> auto devcopy_s1_members(_T &_Value) {
    if constexpr (!(DEVCOPY_IS_COUNTED(devcopy_s1))) {
        auto &[_M0, _M1] = _Value; /* Ramp has other members in C than in Rust */
        DEVCOPY_CLAIM(sizeof(_M0) == 4, "Ramp has other members in C than in Rust");
        DEVCOPY_CLAIM(sizeof(_M1) == 1, "Ramp has other members in C than in Rust");
    }
}
typedef decltype(devcopy_s1_members(*(devcopy_s1 *)8)) devcopy_s1_counted;
#endif
}
#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__
#pragma nv_diagnostic pop
#endif
#endif
