#ifndef DEVCOPY_ASSERT
#ifdef __cplusplus
template <class A, class B> struct devcopy_same { static const bool value = false; };
template <class A> struct devcopy_same<A, A> { static const bool value = true; };
#define DEVCOPY_ASSERT static_assert
#define DEVCOPY_HAS_TYPE(S, field, T) (devcopy_same<decltype(S::field), T>::value)
#else
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define DEVCOPY_ASSERT _Static_assert
#define DEVCOPY_HAS_TYPE(S, field, T) __builtin_types_compatible_p(__typeof__(((S *)0)->field), T)
#endif
#ifdef __CUDACC_RTC__
#define DEVCOPY_OFFSET(S, field) __INTADDR__(&((S *)0)->field)
#else
#define DEVCOPY_OFFSET(S, field) __builtin_offsetof(S, field)
#endif
#define DEVCOPY_ASSERT_STRUCT(S, size, align) \
    DEVCOPY_ASSERT(sizeof(S) == size && __alignof__(S) == align, \
                   "in Rust, " #S " has size " #size " and alignment " #align)
#define DEVCOPY_ASSERT_FIELD(S, field, offset, size) \
    DEVCOPY_ASSERT(DEVCOPY_OFFSET(S, field) == offset && sizeof(((S *)0)->field) == size, \
                   "in Rust, " #S "." #field " has offset " #offset " and size " #size)
#define DEVCOPY_ASSERT_TYPE(S, field, T) \
    DEVCOPY_ASSERT(DEVCOPY_HAS_TYPE(S, field, T), "in Rust, " #S "." #field " has type " #T)
#endif
