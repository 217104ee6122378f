/* Makes vectors from lanes, from other vectors and from packed structs. */
namespace devcopy_math {

template <class _T, class _A> __device__ _T bits_as(_A a) {
    _T result;
    memcpy(&result, &a, sizeof result);
    return result;
}

template <class _S> using Vector3 = Vector<decltype(_S::x), 3>;

} // namespace devcopy_math

/* The heads of functions that make `_N` lanes of `_T` from the operand `a`, if that `fits`. */
#define DEVCOPY_MAKER(_T, _N, name, fits) \
    template <class _A, class _R = devcopy_math::Vector<_T, _N>, class = devcopy_math::If<fits>> \
    __device__ _R name(const _A &a)
#define DEVCOPY_FILL(_T, _N, name) DEVCOPY_MAKER(_T, _N, name, devcopy_math::Of<_A>::lanes == 1)
#define DEVCOPY_CONVERT(_T, _N, name) DEVCOPY_MAKER(_T, _N, name, devcopy_math::Of<_A>::lanes == _N)
#define DEVCOPY_CAST(_T, _N, name) DEVCOPY_MAKER(_T, _N, name, \
    devcopy_math::Of<_A>::lanes == _N && sizeof(devcopy_math::LaneOf<_A>) == sizeof(_T))

/* Their bodies, which keep either the value of each lane or its bits. */
#define DEVCOPY_VALUES DEVCOPY_LANES(DEVCOPY_A)
#define DEVCOPY_BITS \
    DEVCOPY_LANES(devcopy_math::bits_as<devcopy_math::LaneOf<_R>>(devcopy_math::at(a, i)))

DEVCOPY_FILL(int, 2, make_int2) DEVCOPY_VALUES
DEVCOPY_FILL(int, 3, devcopy_make_int3) DEVCOPY_VALUES
DEVCOPY_FILL(int, 4, make_int4) DEVCOPY_VALUES
DEVCOPY_FILL(uint, 2, make_uint2) DEVCOPY_VALUES
DEVCOPY_FILL(uint, 3, devcopy_make_uint3) DEVCOPY_VALUES
DEVCOPY_FILL(uint, 4, make_uint4) DEVCOPY_VALUES
DEVCOPY_FILL(float, 2, make_float2) DEVCOPY_VALUES
DEVCOPY_FILL(float, 3, devcopy_make_float3) DEVCOPY_VALUES
DEVCOPY_FILL(float, 4, make_float4) DEVCOPY_VALUES
DEVCOPY_FILL(double, 2, make_double2) DEVCOPY_VALUES
DEVCOPY_FILL(double, 3, devcopy_make_double3) DEVCOPY_VALUES
DEVCOPY_FILL(double, 4, devcopy_make_double4) DEVCOPY_VALUES

DEVCOPY_CONVERT(int, 1, convert_int) DEVCOPY_VALUES
DEVCOPY_CONVERT(int, 2, convert_int2) DEVCOPY_VALUES
DEVCOPY_CONVERT(int, 3, convert_int3) DEVCOPY_VALUES
DEVCOPY_CONVERT(int, 4, convert_int4) DEVCOPY_VALUES
DEVCOPY_CONVERT(uint, 1, convert_uint) DEVCOPY_VALUES
DEVCOPY_CONVERT(uint, 2, convert_uint2) DEVCOPY_VALUES
DEVCOPY_CONVERT(uint, 3, convert_uint3) DEVCOPY_VALUES
DEVCOPY_CONVERT(uint, 4, convert_uint4) DEVCOPY_VALUES
DEVCOPY_CONVERT(float, 1, convert_float) DEVCOPY_VALUES
DEVCOPY_CONVERT(float, 2, convert_float2) DEVCOPY_VALUES
DEVCOPY_CONVERT(float, 3, convert_float3) DEVCOPY_VALUES
DEVCOPY_CONVERT(float, 4, convert_float4) DEVCOPY_VALUES
DEVCOPY_CONVERT(double, 1, convert_double) DEVCOPY_VALUES
DEVCOPY_CONVERT(double, 2, convert_double2) DEVCOPY_VALUES
DEVCOPY_CONVERT(double, 3, convert_double3) DEVCOPY_VALUES
DEVCOPY_CONVERT(double, 4, convert_double4) DEVCOPY_VALUES
DEVCOPY_CONVERT(slong, 1, convert_long) DEVCOPY_VALUES
DEVCOPY_CONVERT(ulong, 1, convert_ulong) DEVCOPY_VALUES

DEVCOPY_CAST(int, 1, as_int) DEVCOPY_BITS
DEVCOPY_CAST(int, 2, as_int2) DEVCOPY_BITS
DEVCOPY_CAST(int, 3, as_int3) DEVCOPY_BITS
DEVCOPY_CAST(int, 4, as_int4) DEVCOPY_BITS
DEVCOPY_CAST(uint, 1, as_uint) DEVCOPY_BITS
DEVCOPY_CAST(uint, 2, as_uint2) DEVCOPY_BITS
DEVCOPY_CAST(uint, 3, as_uint3) DEVCOPY_BITS
DEVCOPY_CAST(uint, 4, as_uint4) DEVCOPY_BITS
DEVCOPY_CAST(float, 1, as_float) DEVCOPY_BITS
DEVCOPY_CAST(float, 2, as_float2) DEVCOPY_BITS
DEVCOPY_CAST(float, 3, as_float3) DEVCOPY_BITS
DEVCOPY_CAST(float, 4, as_float4) DEVCOPY_BITS
DEVCOPY_CAST(double, 1, as_double) DEVCOPY_BITS
DEVCOPY_CAST(double, 2, as_double2) DEVCOPY_BITS
DEVCOPY_CAST(double, 3, as_double3) DEVCOPY_BITS
DEVCOPY_CAST(double, 4, as_double4) DEVCOPY_BITS
DEVCOPY_CAST(slong, 1, as_long) DEVCOPY_BITS
DEVCOPY_CAST(ulong, 1, as_ulong) DEVCOPY_BITS

#define DEVCOPY_MAKE3(_T, name) inline __device__ devcopy_math::Vector<_T, 3> name(_T x, _T y, _T z)
DEVCOPY_MAKE3(int, devcopy_make_int3) { return {x, y, z}; }
DEVCOPY_MAKE3(uint, devcopy_make_uint3) { return {x, y, z}; }
DEVCOPY_MAKE3(float, devcopy_make_float3) { return {x, y, z}; }
DEVCOPY_MAKE3(double, devcopy_make_double3) { return {x, y, z}; }

#define DEVCOPY_EXTEND(_T, name) \
    template <class _A, class = devcopy_math::IfHolds<_A, _T, 3>> \
    __device__ devcopy_math::Vector<_T, 4> name(const _A &a, _T w)
DEVCOPY_EXTEND(int, make_int4) { return {a.x, a.y, a.z, w}; }
DEVCOPY_EXTEND(uint, make_uint4) { return {a.x, a.y, a.z, w}; }
DEVCOPY_EXTEND(float, make_float4) { return {a.x, a.y, a.z, w}; }
DEVCOPY_EXTEND(double, devcopy_make_double4) { return {a.x, a.y, a.z, w}; }

inline __device__ devcopy_math::Vector<double, 4>
devcopy_make_double4(double x, double y, double z, double w) { return {x, y, z, w}; }

/* What CUDA's own constructors of these types return cannot be assigned to a generated struct. */
#define make_int3 devcopy_make_int3
#define make_uint3 devcopy_make_uint3
#define make_float3 devcopy_make_float3
#define make_double3 devcopy_make_double3
#define make_double4 devcopy_make_double4

/* Nor can a variable of such a type. In a functor kernel the names therefore stand for the derived
   types, whose layout is the same. An existing source keeps the types of its parameters. */
#ifdef DEVCOPY_CUDA
typedef devcopy_math::Vector<int, 3> devcopy_int3;
typedef devcopy_math::Vector<uint, 3> devcopy_uint3;
typedef devcopy_math::Vector<float, 3> devcopy_float3;
typedef devcopy_math::Vector<double, 3> devcopy_double3;
typedef devcopy_math::Vector<double, 4> devcopy_double4;
#define int3 devcopy_int3
#define uint3 devcopy_uint3
#define float3 devcopy_float3
#define double3 devcopy_double3
#define double4 devcopy_double4
#endif

template <class _S> __device__ devcopy_math::Vector3<_S> load3(const _S &from) {
    return {from.x, from.y, from.z};
}
template <class _S> __device__ void store3(_S &to, devcopy_math::Vector3<_S> value) {
    to.x = value.x;
    to.y = value.y;
    to.z = value.z;
}

