/* Clang 14 and later let a program ask for the type of a kernel. */
#ifndef DEVCOPY_KERNEL_TAKES
/* The list has its own parentheses, as NVIDIA's compiler allows no variadic macro. */
#define DEVCOPY_KERNEL_TAKES(list) __builtin_types_compatible_p(devcopy_kernel, __kernel void list)
#if __clang_major__ >= 14
#define DEVCOPY_SEES_KERNELS
#pragma OPENCL EXTENSION __cl_clang_function_pointers : begin
#pragma OPENCL EXTENSION __cl_clang_function_pointers : end
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
#endif
/* As a parameter, such a union is compatible with the type of each of its members. */
#define DEVCOPY_ANY_OF union __attribute__((__transparent_union__))
#define DEVCOPY_VALUE(T, name) T name;
#define DEVCOPY_POINTER(T, name) T *name; volatile T *name##_volatile;
#define DEVCOPY_WRITABLE(T, name) DEVCOPY_POINTER(__global T, name)
#define DEVCOPY_GLOBAL(T, name) DEVCOPY_WRITABLE(T, name) DEVCOPY_POINTER(__global const T, name##_const) \
    DEVCOPY_POINTER(__constant T, name##_constant) DEVCOPY_POINTER(__constant const T, name##_both)
#define DEVCOPY_LOCAL(T, name) DEVCOPY_POINTER(__local T, name) DEVCOPY_POINTER(__local const T, name##_const)
/* The atomic form of a number of 4 or 8 bytes, or the number itself if it has none. */
#if __OPENCL_C_VERSION__ >= 200 && defined(ATOMIC_VAR_INIT)
#define DEVCOPY_ATOMIC_4(T) atomic_##T
#else
#define DEVCOPY_ATOMIC_4(T) T
#endif
#if defined(cl_khr_int64_base_atomics) && defined(cl_khr_int64_extended_atomics)
#define DEVCOPY_ATOMIC_8 DEVCOPY_ATOMIC_4
#else
#define DEVCOPY_ATOMIC_8(T) T
#endif
/* A tag that is not declared means a new type in each list of parameters. */
#define DEVCOPY_HAS_TAG(T) __builtin_types_compatible_p(void(T *), void(T *))
#endif
