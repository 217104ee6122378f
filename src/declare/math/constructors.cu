/* Makes vectors from lanes, from other vectors and from packed structs. */
namespace devcopy_math {

template <class _T, class _A> __device__ _T bits_as(_A a) {
    _T result;
    memcpy(&result, &a, sizeof result);
    return result;
}

template <class _S> using Vector3 = Vector<decltype(_S::x), 3>;

} // namespace devcopy_math

/* Defines `convert_` and `as_` for the type with `_N` lanes of `_T`. */
#define DEVCOPY_CASTS(_T, _N, name) \
    template <class _A, class _R = devcopy_math::Vector<_T, _N>, \
              class = devcopy_math::If<devcopy_math::Of<_A>::lanes == _N>> \
    __device__ _R convert_##name(const _A &a) DEVCOPY_EACH_LANE(_R, DEVCOPY_LANE(a)) \
    template <class _A, class _R = devcopy_math::Vector<_T, _N>, \
              class = devcopy_math::If<devcopy_math::Of<_A>::lanes == _N && \
                                       sizeof(devcopy_math::LaneOf<_A>) == sizeof(_T)>> \
    __device__ _R as_##name(const _A &a) \
        DEVCOPY_EACH_LANE(_R, devcopy_math::bits_as<_T>(devcopy_math::at(a, i)))

/* Defines `make` for one number that fills all lanes. */
#define DEVCOPY_FILL(_T, _N, make) \
    template <class _A, class _R = devcopy_math::Vector<_T, _N>, \
              class = devcopy_math::If<devcopy_math::Of<_A>::lanes == 1>> \
    __device__ _R make(const _A &a) DEVCOPY_EACH_LANE(_R, DEVCOPY_LANE(a))

#define DEVCOPY_CONSTRUCTORS(_T, make4) \
    DEVCOPY_CASTS(_T, 1, _T) DEVCOPY_CASTS(_T, 2, _T##2) \
    DEVCOPY_CASTS(_T, 3, _T##3) DEVCOPY_CASTS(_T, 4, _T##4) \
    DEVCOPY_FILL(_T, 2, make_##_T##2) DEVCOPY_FILL(_T, 3, devcopy_make_##_T##3) \
    DEVCOPY_FILL(_T, 4, make4) \
    inline __device__ devcopy_math::Vector<_T, 3> devcopy_make_##_T##3(_T x, _T y, _T z) { \
        return {x, y, z}; \
    } \
    template <class _A, class = devcopy_math::IfHolds<_A, _T, 3>> \
    __device__ devcopy_math::Vector<_T, 4> make4(const _A &a, _T w) { return {a.x, a.y, a.z, w}; }
DEVCOPY_CONSTRUCTORS(int, make_int4)
DEVCOPY_CONSTRUCTORS(uint, make_uint4)
DEVCOPY_CONSTRUCTORS(float, make_float4)
DEVCOPY_CONSTRUCTORS(double, devcopy_make_double4)
DEVCOPY_CASTS(slong, 1, long)
DEVCOPY_CASTS(ulong, 1, ulong)
#undef DEVCOPY_CONSTRUCTORS
#undef DEVCOPY_FILL
#undef DEVCOPY_CASTS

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

