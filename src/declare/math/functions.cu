/* OpenCL's built-in functions, where CUDA lacks them or has them only for numbers. */
#define DEVCOPY_WIDEN_1(name) DEVCOPY_UNARY(REAL_VECTORS, name, ::name(DEVCOPY_LANE(a)))
#define DEVCOPY_WIDEN_2(takes, name) \
    DEVCOPY_BINARY(takes, name, ::name(DEVCOPY_LANE(a), DEVCOPY_LANE(b)))
DEVCOPY_WIDEN_1(fabs) DEVCOPY_WIDEN_1(floor) DEVCOPY_WIDEN_1(ceil) DEVCOPY_WIDEN_1(trunc)
DEVCOPY_WIDEN_1(round) DEVCOPY_WIDEN_1(rint) DEVCOPY_WIDEN_1(sqrt) DEVCOPY_WIDEN_1(rsqrt)
DEVCOPY_WIDEN_1(cbrt) DEVCOPY_WIDEN_1(exp) DEVCOPY_WIDEN_1(exp2) DEVCOPY_WIDEN_1(log)
DEVCOPY_WIDEN_1(log2) DEVCOPY_WIDEN_1(log10) DEVCOPY_WIDEN_1(sin) DEVCOPY_WIDEN_1(cos)
DEVCOPY_WIDEN_1(tan) DEVCOPY_WIDEN_1(asin) DEVCOPY_WIDEN_1(acos) DEVCOPY_WIDEN_1(atan)
DEVCOPY_WIDEN_1(sinh) DEVCOPY_WIDEN_1(cosh) DEVCOPY_WIDEN_1(tanh)
DEVCOPY_WIDEN_2(VECTORS, min) DEVCOPY_WIDEN_2(VECTORS, max)
DEVCOPY_WIDEN_2(REAL_VECTORS, fmin) DEVCOPY_WIDEN_2(REAL_VECTORS, fmax)
DEVCOPY_WIDEN_2(REAL_VECTORS, fmod) DEVCOPY_WIDEN_2(REAL_VECTORS, pow)
DEVCOPY_WIDEN_2(REAL_VECTORS, atan2) DEVCOPY_WIDEN_2(REAL_VECTORS, hypot)
DEVCOPY_WIDEN_2(REAL_VECTORS, copysign)
DEVCOPY_TERNARY(REAL_VECTORS, fma, ::fma(DEVCOPY_LANE(a), DEVCOPY_LANE(b), DEVCOPY_LANE(c)))
#undef DEVCOPY_WIDEN_1
#undef DEVCOPY_WIDEN_2

namespace devcopy_math {

template <class _T> __device__ _T sign(_T x) { return x > 0 ? 1 : x < 0 ? -1 : x == 0 ? x : 0; }

template <class _T> __device__ _T smooth(_T low, _T high, _T x) {
    _T t = ::fmin(::fmax((x - low) / (high - low), (_T)0), (_T)1);
    return t * t * (3 - 2 * t);
}

template <class _T> __device__ _T high_half(_T x, _T y) {
    const bool is_signed = (_T)-1 < (_T)1;
    if (sizeof x == 4) return is_signed ? (_T)__mulhi(x, y) : (_T)__umulhi(x, y);
    return is_signed ? (_T)__mul64hi(x, y) : (_T)__umul64hi(x, y);
}

/* A power of two that brings a vector into the range where its `square` neither overflows nor
   loses digits. Most vectors are there already. */
inline __device__ float scale_for(float square) {
    return square < 1e-30f ? ldexpf(1, 100) : square > FLT_MAX ? ldexpf(1, -66) : 1;
}
inline __device__ double scale_for(double square) {
    return square < 1e-290 ? ldexp(1.0, 600) : square > DBL_MAX ? ldexp(1.0, -514) : 1;
}

/* C promotes a narrower integer, which would give these functions another meaning than OpenCL's. */
template <class _A, class _B = _A>
using Wide = If<sizeof(LaneOf<_A>) >= 4, Result<Numbers | Vectors | Integers, _A, _B>>;

} // namespace devcopy_math

DEVCOPY_TERNARY(ALL, clamp, ::min(::max(DEVCOPY_LANE(a), DEVCOPY_LANE(b)), DEVCOPY_LANE(c)))
DEVCOPY_TERNARY(REALS, mix, DEVCOPY_LANE(a) + (DEVCOPY_LANE(b) - DEVCOPY_LANE(a)) * DEVCOPY_LANE(c))
DEVCOPY_TERNARY(REALS, mad, DEVCOPY_LANE(a) * DEVCOPY_LANE(b) + DEVCOPY_LANE(c))
DEVCOPY_TERNARY(REALS, smoothstep,
                devcopy_math::smooth(DEVCOPY_LANE(a), DEVCOPY_LANE(b), DEVCOPY_LANE(c)))
DEVCOPY_BINARY(REALS, step, DEVCOPY_LANE(b) < DEVCOPY_LANE(a) ? 0 : 1)
DEVCOPY_UNARY(REALS, sign, devcopy_math::sign(DEVCOPY_LANE(a)))
DEVCOPY_UNARY(REALS, degrees, DEVCOPY_LANE(a) * (devcopy_math::LaneOf<_R>)(180 / M_PI))
DEVCOPY_UNARY(REALS, radians, DEVCOPY_LANE(a) * (devcopy_math::LaneOf<_R>)(M_PI / 180))

template <class _A, class _B, class _R = devcopy_math::Wide<_A, _B>>
__device__ _R mul_hi(const _A &a, const _B &b)
    DEVCOPY_EACH_LANE(_R, devcopy_math::high_half(DEVCOPY_LANE(a), DEVCOPY_LANE(b)))
template <class _A, class _R = devcopy_math::Wide<_A>> __device__ _R popcount(const _A &a)
    DEVCOPY_EACH_LANE(_R, sizeof DEVCOPY_LANE(a) == 4 ? __popc(DEVCOPY_LANE(a))
                                                      : __popcll(DEVCOPY_LANE(a)))
template <class _A, class _R = devcopy_math::Wide<_A>> __device__ _R clz(const _A &a)
    DEVCOPY_EACH_LANE(_R, sizeof DEVCOPY_LANE(a) == 4 ? __clz(DEVCOPY_LANE(a))
                                                      : __clzll(DEVCOPY_LANE(a)))

/* The result is unsigned, so it is right for the least `int` too. */
template <class _A, class _R = DEVCOPY_RESULT(INTEGER_VECTORS, _A),
          class _U = devcopy_math::If<sizeof(devcopy_math::LaneOf<_R>) == 4,
                                      devcopy_math::Vector<uint, devcopy_math::Of<_R>::lanes>>>
__device__ _U abs(const _A &a)
    DEVCOPY_EACH_LANE(_U, DEVCOPY_LANE(a) > 0 ? DEVCOPY_LANE(a) : 0u - DEVCOPY_LANE(a))

/* These three look at the top bit of each lane of a mask. */
template <class _A, class _R = DEVCOPY_RESULT(INTEGER_VECTORS, _A)>
__device__ int any(const _A &mask) {
    int found = 0;
    for (int i = 0; i < devcopy_math::Of<_R>::lanes; i++)
        found |= devcopy_math::as<devcopy_math::Mask<_R>>(mask, i) < 0;
    return found;
}
template <class _A, class = DEVCOPY_RESULT(INTEGER_VECTORS, _A)>
__device__ int all(const _A &mask) { return !any(~mask); }
template <class _A, class _B, class _C, class _R = DEVCOPY_RESULT(VECTORS, _A, _B),
          class _M = devcopy_math::Mask<DEVCOPY_RESULT(INTEGER_VECTORS, _C)>,
          class = devcopy_math::If<devcopy_math::Same<_M, devcopy_math::Mask<_R>>::value>>
__device__ _R select(const _A &a, const _B &b, const _C &mask)
    DEVCOPY_EACH_LANE(_R, devcopy_math::as<_M>(mask, i) < 0 ? DEVCOPY_LANE(b) : DEVCOPY_LANE(a))

template <class _A, class _B, class _R = DEVCOPY_RESULT(REALS, _A, _B)>
__device__ devcopy_math::LaneOf<_R> dot(const _A &a, const _B &b) {
    auto sum = devcopy_math::as<_R>(a, 0) * devcopy_math::as<_R>(b, 0);
    for (int i = 1; i < devcopy_math::Of<_R>::lanes; i++) sum += DEVCOPY_LANE(a) * DEVCOPY_LANE(b);
    return sum;
}

template <class _A, class _B, class _R = DEVCOPY_RESULT(REAL_VECTORS, _A, _B), class = decltype(_R::z)>
__device__ _R cross(const _A &a, const _B &b) {
    _R result = {};
    result.x = a.y * b.z - a.z * b.y;
    result.y = a.z * b.x - a.x * b.z;
    result.z = a.x * b.y - a.y * b.x;
    return result;
}

template <class _A, class _R = DEVCOPY_RESULT(REALS, _A)>
__device__ devcopy_math::LaneOf<_R> length(const _A &a) {
    auto square = dot(a, a), scale = devcopy_math::scale_for(square);
    if (scale == 1) return ::sqrt(square);
    return ::sqrt(dot(a * scale, a * scale)) / scale;
}

template <class _A, class _B, class _R = DEVCOPY_RESULT(REALS, _A, _B)>
__device__ devcopy_math::LaneOf<_R> distance(const _A &a, const _B &b) { return length(a - b); }

/* A vector of zeros stays as it is. */
template <class _A, class _R = DEVCOPY_RESULT(REALS, _A)> __device__ _R normalize(const _A &a) {
    auto square = dot(a, a), scale = devcopy_math::scale_for(square);
    if (scale == 1) return a * ::rsqrt(square);
    _R scaled = a * scale;
    square = dot(scaled, scaled);
    return square == 0 ? scaled : scaled * ::rsqrt(square);
}

