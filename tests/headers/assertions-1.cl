// devcopy 1 5b2535dfd8542c45 Written from Rust types. Do not edit.
// assertions opencl
// type struct ramp = 8de471312aa557f5
// kernel fill = 6cb0c65ab9ab3ef8

#ifndef DEVCOPY_FILE_475F141673712FCF
#define DEVCOPY_FILE_475F141673712FCF
#undef bool
#undef char
#undef char16
#undef char2
#undef char3
#undef char4
#undef char8
#undef double
#undef double16
#undef double2
#undef double3
#undef double4
#undef double8
#undef float
#undef float16
#undef float2
#undef float3
#undef float4
#undef float8
#undef half
#undef int
#undef int16
#undef int2
#undef int3
#undef int4
#undef int8
#undef long
#undef long16
#undef long2
#undef long3
#undef long4
#undef long8
#undef short
#undef short16
#undef short2
#undef short3
#undef short4
#undef short8
#undef signed
#undef uchar
#undef uchar16
#undef uchar2
#undef uchar3
#undef uchar4
#undef uchar8
#undef uint
#undef uint16
#undef uint2
#undef uint3
#undef uint4
#undef uint8
#undef ulong
#undef ulong16
#undef ulong2
#undef ulong3
#undef ulong4
#undef ulong8
#undef ushort
#undef ushort16
#undef ushort2
#undef ushort3
#undef ushort4
#undef ushort8
#undef void
/* Questions about a type, which any complete type can answer. questions.cu gives CUDA the same. */
#ifndef DEVCOPY_IS
#undef _Static_assert
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
struct devcopy_none { char devcopy_byte; };
enum devcopy_unsigned { devcopy_zero };
enum devcopy_signed { devcopy_negative = -1 };
char __attribute__((overloadable)) devcopy_space(const volatile void *);
short __attribute__((overloadable)) devcopy_space(__global const volatile void *);
int __attribute__((overloadable)) devcopy_space(__constant const volatile void *);
long __attribute__((overloadable)) devcopy_space(__local const volatile void *);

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
#define DEVCOPY_IS_POINTER(T) DEVCOPY_IS(T, DEVCOPY_INNER(T) *)
#define DEVCOPY_IS_ARRAY(T) (DEVCOPY_CLASS(T) == 5 && !DEVCOPY_IS_POINTER(T))
#define DEVCOPY_IS_STRUCT(T) (DEVCOPY_CLASS(T) == 12)
#define DEVCOPY_IS_UNION(T) (DEVCOPY_CLASS(T) == 13)
/* An integer type is compatible with every enum that is based on it, and an enum with no other. */
#define DEVCOPY_IS_ENUM(T) \
    (DEVCOPY_IS(T, unsigned) > DEVCOPY_IS(T, enum devcopy_unsigned) || \
     DEVCOPY_IS(T, int) > DEVCOPY_IS(T, enum devcopy_signed))
#define DEVCOPY_IS_CONST(T) DEVCOPY_IS(T *, const T *)
/* 1 for the default address space, 2 for global, 4 for constant and 8 for local. */
#define DEVCOPY_SPACE(T) sizeof(devcopy_space((T *)8))
#if __OPENCL_C_VERSION__ == 200 || defined(__opencl_c_generic_address_space)
#define DEVCOPY_IN_GLOBAL(T) (DEVCOPY_SPACE(T) <= 2)
#else
#define DEVCOPY_IN_GLOBAL(T) (DEVCOPY_SPACE(T) == 2)
#endif
#endif

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
static inline void devcopy_file_475f141673712fcf_0(void) {
typedef __typeof__(struct ramp) devcopy_t1_0;
DEVCOPY_CLAIM(DEVCOPY_IS_STRUCT(devcopy_t1_0) || DEVCOPY_IS_UNION(devcopy_t1_0), "in Rust, Ramp.Ramp is Ramp");
typedef DEVCOPY_BARE(devcopy_t1_0) devcopy_s1;
typedef __typeof__(DEVCOPY_MEMBER(devcopy_s1, start)) devcopy_t2_0;
DEVCOPY_CLAIM((DEVCOPY_IS(devcopy_t2_0, float)) && DEVCOPY_SIZE(devcopy_t2_0) == 4, "in Rust, Ramp.start is f32");
DEVCOPY_CLAIM(DEVCOPY_PLACE(devcopy_s1, start) == 0, "in Rust, Ramp.start has offset 0");
typedef __typeof__(DEVCOPY_MEMBER(devcopy_s1, steps)) devcopy_t3_0;
DEVCOPY_CLAIM((DEVCOPY_IS(devcopy_t3_0, uchar) || DEVCOPY_IS(devcopy_t3_0, void) || DEVCOPY_IS_ENUM(devcopy_t3_0)) && DEVCOPY_SIZE(devcopy_t3_0) == 1, "in Rust, Ramp.steps is u8");
DEVCOPY_CLAIM(DEVCOPY_PLACE(devcopy_s1, steps) == 4, "in Rust, Ramp.steps has offset 4");
DEVCOPY_CLAIM(sizeof(devcopy_t1_0) == 8, "in Rust, Ramp has size 8");
DEVCOPY_CLAIM(__alignof__(devcopy_t1_0) == 4, "in Rust, Ramp has alignment 4");
DEVCOPY_CLAIM(sizeof((devcopy_s1[]){[0].start = 0, 0}) / sizeof(devcopy_s1) == 1 && sizeof((devcopy_s1[]){[0].start = 0, 0, 0}) / sizeof(devcopy_s1) == 2, "Ramp has other members in C than in Rust");
}
#pragma clang diagnostic pop

__kernel void fill(__global float *, Ramp);
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
static inline void devcopy_file_475f141673712fcf_1(void) {
typedef __typeof__(float) devcopy_t1_0;
DEVCOPY_CLAIM((DEVCOPY_IS(devcopy_t1_0, float)) && DEVCOPY_SIZE(devcopy_t1_0) == 4, "in Rust, (DevicePtrMut<f32>, Ramp).0 is DevicePtrMut<f32>");
typedef __typeof__(Ramp) devcopy_t2_0;
DEVCOPY_CLAIM(DEVCOPY_IS_STRUCT(devcopy_t2_0) || DEVCOPY_IS_UNION(devcopy_t2_0), "in Rust, (DevicePtrMut<f32>, Ramp).1 is Ramp");
DEVCOPY_CLAIM(2 == 2, "in Rust, (DevicePtrMut<f32>, Ramp) has parameter count 2");
typedef DEVCOPY_BARE(devcopy_t2_0) devcopy_s1;
typedef __typeof__(DEVCOPY_MEMBER(devcopy_s1, start)) devcopy_t3_0;
DEVCOPY_CLAIM((DEVCOPY_IS(devcopy_t3_0, float)) && DEVCOPY_SIZE(devcopy_t3_0) == 4, "in Rust, Ramp.start is f32");
DEVCOPY_CLAIM(DEVCOPY_PLACE(devcopy_s1, start) == 0, "in Rust, Ramp.start has offset 0");
typedef __typeof__(DEVCOPY_MEMBER(devcopy_s1, steps)) devcopy_t4_0;
DEVCOPY_CLAIM((DEVCOPY_IS(devcopy_t4_0, uchar) || DEVCOPY_IS(devcopy_t4_0, void) || DEVCOPY_IS_ENUM(devcopy_t4_0)) && DEVCOPY_SIZE(devcopy_t4_0) == 1, "in Rust, Ramp.steps is u8");
DEVCOPY_CLAIM(DEVCOPY_PLACE(devcopy_s1, steps) == 4, "in Rust, Ramp.steps has offset 4");
DEVCOPY_CLAIM(sizeof(devcopy_t2_0) == 8, "in Rust, Ramp has size 8");
DEVCOPY_CLAIM(__alignof__(devcopy_t2_0) == 4, "in Rust, Ramp has alignment 4");
DEVCOPY_CLAIM(sizeof((devcopy_s1[]){[0].start = 0, 0}) / sizeof(devcopy_s1) == 1 && sizeof((devcopy_s1[]){[0].start = 0, 0, 0}) / sizeof(devcopy_s1) == 2, "Ramp has other members in C than in Rust");
}
#pragma clang diagnostic pop
#ifndef DEVCOPY_HAS_devcopy1_6cb0c65ab9ab3ef8_fill
#define DEVCOPY_HAS_devcopy1_6cb0c65ab9ab3ef8_fill
__kernel void devcopy1_6cb0c65ab9ab3ef8_fill(int devcopy_unused) { (void)devcopy_unused; }
#endif
#endif
