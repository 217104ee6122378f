// Questions about a type, which any complete type can answer.
// No block comment may come first: it would close one that the source has left open.
#ifndef DEVCOPY_IS
#undef _Static_assert
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
struct devcopy_none { char devcopy_byte; };
enum devcopy_unsigned { devcopy_zero };
enum devcopy_signed { devcopy_negative = -1 };
char __attribute__((__overloadable__)) devcopy_space(const volatile void *);
short __attribute__((__overloadable__)) devcopy_space(__global const volatile void *);
int __attribute__((__overloadable__)) devcopy_space(__constant const volatile void *);
long __attribute__((__overloadable__)) devcopy_space(__local const volatile void *);

#define DEVCOPY_CLAIM _Static_assert
#define DEVCOPY_ANY(T) (*(T *)8)
#define DEVCOPY_BARE(T) __typeof__((void)0, DEVCOPY_ANY(T))
#define DEVCOPY_IS(T, U) __builtin_types_compatible_p(T, U)
#define DEVCOPY_MEMBER(S, member) __typeof__(DEVCOPY_ANY(S).member)
#define DEVCOPY_PLACE(S, member) __builtin_offsetof(S, member)
#define DEVCOPY_SIZE(T) sizeof(*__builtin_choose_expr(DEVCOPY_IS(T, void), (char *)8, (T *)8))
#define DEVCOPY_CLASS(T) __builtin_classify_type(*__builtin_choose_expr(DEVCOPY_IS(T, void), (char *)8, (T *)8))
#define DEVCOPY_INNER(T) \
    __typeof__(*__builtin_choose_expr(DEVCOPY_CLASS(T) == 5, DEVCOPY_ANY(T), (struct devcopy_none *)8))
#define DEVCOPY_TARGET(T) DEVCOPY_BARE(DEVCOPY_INNER(T))
#define DEVCOPY_IS_POINTER(T) DEVCOPY_IS(T, DEVCOPY_INNER(T) *)
#define DEVCOPY_IS_ARRAY(T) (DEVCOPY_CLASS(T) == 5 && !DEVCOPY_IS_POINTER(T))
#define DEVCOPY_IS_STRUCT(T) (DEVCOPY_CLASS(T) == 12)
#define DEVCOPY_IS_UNION(T) (DEVCOPY_CLASS(T) == 13)
/* An integer type is compatible with every enum that is based on it, and an enum with no other. */
#define DEVCOPY_IS_ENUM(T) \
    (DEVCOPY_IS(T, unsigned) > DEVCOPY_IS(T, enum devcopy_unsigned) || \
     DEVCOPY_IS(T, int) > DEVCOPY_IS(T, enum devcopy_signed))
#if __OPENCL_C_VERSION__ >= 200 && defined(ATOMIC_VAR_INIT)
#define DEVCOPY_IS_ATOMIC_4 DEVCOPY_IS
#else
#define DEVCOPY_IS_ATOMIC_4(T, U) 0
#endif
#if __OPENCL_C_VERSION__ >= 200 && defined(ATOMIC_VAR_INIT) && \
    defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#define DEVCOPY_IS_ATOMIC_8 DEVCOPY_IS
#else
#define DEVCOPY_IS_ATOMIC_8(T, U) 0
#endif
#define DEVCOPY_IS_CONST(T) DEVCOPY_IS(T *, const T *)
/* 1 for the default address space, 2 for global, 4 for constant and 8 for local. */
#define DEVCOPY_SPACE(T) sizeof(devcopy_space((T *)8))
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
#define DEVCOPY_IN_GLOBAL(T) (DEVCOPY_SPACE(T) <= 2)
#else
#define DEVCOPY_IN_GLOBAL(T) (DEVCOPY_SPACE(T) == 2)
#endif
#endif
