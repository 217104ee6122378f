// devcopy 1 dbd6b15a798776c4 Written from Rust types. Do not edit.
// header cuda
// type Float3 = d4bb4ccf1857791b
// type DeviceOption_i16 = 088a8396f3d0266b
// type Bits = ab8a7584f54759ef
// type Node = 2f59d2009dc3eacf
// type Ramp = 8de471312aa557f5
// kernel fill = 6cb0c65ab9ab3ef8
// member DeviceOption.Some.0 = value

#ifndef DEVCOPY_FILE_41A44C1E99135105
#define DEVCOPY_FILE_41A44C1E99135105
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

#ifndef DEVCOPY_DEFINED_Float3_374f72bd1fea5d4f
#define DEVCOPY_DEFINED_Float3_374f72bd1fea5d4f
typedef struct alignas(16) Float3 {
    float x, y, z;
} Float3;
DEVCOPY_ASSERT_STRUCT(Float3, 16, 16);
#endif

#ifndef DEVCOPY_DEFINED_DeviceOption_i16_c89124add1bb74b9
#define DEVCOPY_DEFINED_DeviceOption_i16_c89124add1bb74b9
typedef struct alignas(2) DeviceOption_i16 {
    unsigned char tag;
    union {
        struct {
            short value;
        } Some;
    };
} DeviceOption_i16;
DEVCOPY_ASSERT_STRUCT(DeviceOption_i16, 4, 2);
DEVCOPY_ASSERT_FIELD(DeviceOption_i16, tag, 0, 1);
DEVCOPY_ASSERT_TYPE(DeviceOption_i16, tag, unsigned char);
DEVCOPY_ASSERT_FIELD(DeviceOption_i16, Some.value, 2, 2);
DEVCOPY_ASSERT_TYPE(DeviceOption_i16, Some.value, short);
#endif

#ifndef DEVCOPY_DEFINED_DeviceOption_None_80a65b796898c1e4
#define DEVCOPY_DEFINED_DeviceOption_None_80a65b796898c1e4
enum {
    DeviceOption_None = 0,
    DeviceOption_Some = 1,
};
#endif

#ifndef DEVCOPY_DEFINED_Bits_d5a6313652f0f310
#define DEVCOPY_DEFINED_Bits_d5a6313652f0f310
typedef union alignas(4) Bits {
    float real;
    unsigned char bytes[4];
} Bits;
DEVCOPY_ASSERT_STRUCT(Bits, 4, 4);
DEVCOPY_ASSERT_FIELD(Bits, real, 0, 4);
DEVCOPY_ASSERT_TYPE(Bits, real, float);
DEVCOPY_ASSERT_FIELD(Bits, bytes, 0, 4);
DEVCOPY_ASSERT_TYPE(Bits, bytes, unsigned char [4]);
#endif

#ifndef DEVCOPY_DEFINED_Node_da9b2ebc3ff4ad4a
#define DEVCOPY_DEFINED_Node_da9b2ebc3ff4ad4a
typedef struct alignas(16) Node {
    const struct Node *next;
    struct Float3 at;
    struct DeviceOption_i16 weight;
    union Bits bits;
    alignas(4) unsigned char cache[4];
} Node;
DEVCOPY_ASSERT_STRUCT(Node, 48, 16);
DEVCOPY_ASSERT_FIELD(Node, next, 0, 8);
DEVCOPY_ASSERT_TYPE(Node, next, const struct Node *);
DEVCOPY_ASSERT_FIELD(Node, at, 16, 16);
DEVCOPY_ASSERT_TYPE(Node, at, struct Float3);
DEVCOPY_ASSERT_FIELD(Node, weight, 32, 4);
DEVCOPY_ASSERT_TYPE(Node, weight, struct DeviceOption_i16);
DEVCOPY_ASSERT_FIELD(Node, bits, 36, 4);
DEVCOPY_ASSERT_TYPE(Node, bits, union Bits);
DEVCOPY_ASSERT_FIELD(Node, cache, 40, 4);
DEVCOPY_ASSERT_TYPE(Node, cache, unsigned char [4]);
#endif

#ifndef DEVCOPY_DEFINED_Ramp_6c7010c7acc4b77b
#define DEVCOPY_DEFINED_Ramp_6c7010c7acc4b77b
typedef struct alignas(4) Ramp {
    float start;
    unsigned char steps;
} Ramp;
DEVCOPY_ASSERT_STRUCT(Ramp, 8, 4);
DEVCOPY_ASSERT_FIELD(Ramp, start, 0, 4);
DEVCOPY_ASSERT_TYPE(Ramp, start, float);
DEVCOPY_ASSERT_FIELD(Ramp, steps, 4, 1);
DEVCOPY_ASSERT_TYPE(Ramp, steps, unsigned char);
#endif

extern "C" __global__ void fill(float *, struct Ramp);
#ifndef DEVCOPY_HAS_devcopy1_6cb0c65ab9ab3ef8_fill
#define DEVCOPY_HAS_devcopy1_6cb0c65ab9ab3ef8_fill
#pragma nv_diag_suppress 20050
extern "C" inline __global__ void devcopy1_6cb0c65ab9ab3ef8_fill(int) {}
#pragma nv_diag_default 20050
#endif
#endif
