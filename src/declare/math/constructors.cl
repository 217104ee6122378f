/* Makes vectors from lanes and from packed structs. */
#define DEVCOPY_CONSTRUCTORS(_T) \
    DEVCOPY_OVERLOAD _T##2 devcopy_make_##_T##2(_T x) { return (_T##2)(x); } \
    DEVCOPY_OVERLOAD _T##3 devcopy_make_##_T##3(_T x) { return (_T##3)(x); } \
    DEVCOPY_OVERLOAD _T##4 devcopy_make_##_T##4(_T x) { return (_T##4)(x); } \
    DEVCOPY_OVERLOAD _T##2 devcopy_make_##_T##2(_T x, _T y) { return (_T##2)(x, y); } \
    DEVCOPY_OVERLOAD _T##3 devcopy_make_##_T##3(_T x, _T y, _T z) { return (_T##3)(x, y, z); } \
    DEVCOPY_OVERLOAD _T##4 devcopy_make_##_T##4(_T##3 v, _T w) { return (_T##4)(v, w); } \
    DEVCOPY_OVERLOAD _T##4 devcopy_make_##_T##4(_T x, _T y, _T z, _T w) { \
        return (_T##4)(x, y, z, w); \
    } \
    DEVCOPY_OVERLOAD _T##3 devcopy_vector3(_T x, _T y, _T z) { return (_T##3)(x, y, z); }
DEVCOPY_CONSTRUCTORS(int)
DEVCOPY_CONSTRUCTORS(uint)
DEVCOPY_CONSTRUCTORS(float)
#if DEVCOPY_DOUBLES
DEVCOPY_CONSTRUCTORS(double)
#endif
#undef DEVCOPY_CONSTRUCTORS

/* The functions have other names, in case a driver's own headers declare these. */
#define make_int2 devcopy_make_int2
#define make_int3 devcopy_make_int3
#define make_int4 devcopy_make_int4
#define make_uint2 devcopy_make_uint2
#define make_uint3 devcopy_make_uint3
#define make_uint4 devcopy_make_uint4
#define make_float2 devcopy_make_float2
#define make_float3 devcopy_make_float3
#define make_float4 devcopy_make_float4
#define make_double2 devcopy_make_double2
#define make_double3 devcopy_make_double3
#define make_double4 devcopy_make_double4

/* Each argument is evaluated once. */
#define load3(from) ({ \
    DEVCOPY_VALUE_TYPE(from) devcopy_from = (from); \
    devcopy_vector3(devcopy_from.x, devcopy_from.y, devcopy_from.z); \
})
#define store3(to, value) ({ \
    __typeof__(&(to)) devcopy_to = &(to); \
    __typeof__(devcopy_vector3((*devcopy_to).x, (*devcopy_to).y, (*devcopy_to).z)) \
        devcopy_value = (value); \
    (*devcopy_to).x = devcopy_value.x; \
    (*devcopy_to).y = devcopy_value.y; \
    (*devcopy_to).z = devcopy_value.z; \
    (void)0; \
})

