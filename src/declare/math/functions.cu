/* OpenCL's built-in functions, where CUDA lacks them or has them only for numbers. */
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, fabs) DEVCOPY_LANES(::fabs(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, floor) DEVCOPY_LANES(::floor(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, ceil) DEVCOPY_LANES(::ceil(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, trunc) DEVCOPY_LANES(::trunc(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, round) DEVCOPY_LANES(::round(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, rint) DEVCOPY_LANES(::rint(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, sqrt) DEVCOPY_LANES(::sqrt(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, rsqrt) DEVCOPY_LANES(::rsqrt(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, cbrt) DEVCOPY_LANES(::cbrt(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, exp) DEVCOPY_LANES(::exp(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, exp2) DEVCOPY_LANES(::exp2(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, log) DEVCOPY_LANES(::log(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, log2) DEVCOPY_LANES(::log2(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, log10) DEVCOPY_LANES(::log10(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, sin) DEVCOPY_LANES(::sin(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, cos) DEVCOPY_LANES(::cos(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, tan) DEVCOPY_LANES(::tan(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, asin) DEVCOPY_LANES(::asin(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, acos) DEVCOPY_LANES(::acos(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, atan) DEVCOPY_LANES(::atan(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, sinh) DEVCOPY_LANES(::sinh(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, cosh) DEVCOPY_LANES(::cosh(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REAL_VECTORS, tanh) DEVCOPY_LANES(::tanh(DEVCOPY_A))
DEVCOPY_BINARY(DEVCOPY_VECTORS, min) DEVCOPY_LANES(::min(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_BINARY(DEVCOPY_VECTORS, max) DEVCOPY_LANES(::max(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_BINARY(DEVCOPY_REAL_VECTORS, fmin) DEVCOPY_LANES(::fmin(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_BINARY(DEVCOPY_REAL_VECTORS, fmax) DEVCOPY_LANES(::fmax(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_BINARY(DEVCOPY_REAL_VECTORS, fmod) DEVCOPY_LANES(::fmod(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_BINARY(DEVCOPY_REAL_VECTORS, pow) DEVCOPY_LANES(::pow(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_BINARY(DEVCOPY_REAL_VECTORS, atan2) DEVCOPY_LANES(::atan2(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_BINARY(DEVCOPY_REAL_VECTORS, hypot) DEVCOPY_LANES(::hypot(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_BINARY(DEVCOPY_REAL_VECTORS, copysign) DEVCOPY_LANES(::copysign(DEVCOPY_A, DEVCOPY_B))
DEVCOPY_TERNARY(DEVCOPY_REAL_VECTORS, fma) DEVCOPY_LANES(::fma(DEVCOPY_A, DEVCOPY_B, DEVCOPY_C))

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
using Wide = If<sizeof(LaneOf<_A>) >= 4, DEVCOPY_RESULT(DEVCOPY_INTEGERS, _A, _B)>;

} // namespace devcopy_math

DEVCOPY_TERNARY(DEVCOPY_ALL, clamp) DEVCOPY_LANES(::min(::max(DEVCOPY_A, DEVCOPY_B), DEVCOPY_C))
DEVCOPY_TERNARY(DEVCOPY_REALS, mix) DEVCOPY_LANES(DEVCOPY_A + (DEVCOPY_B - DEVCOPY_A) * DEVCOPY_C)
DEVCOPY_TERNARY(DEVCOPY_REALS, mad) DEVCOPY_LANES(DEVCOPY_A * DEVCOPY_B + DEVCOPY_C)
DEVCOPY_TERNARY(DEVCOPY_REALS, smoothstep)
    DEVCOPY_LANES(devcopy_math::smooth(DEVCOPY_A, DEVCOPY_B, DEVCOPY_C))
DEVCOPY_BINARY(DEVCOPY_REALS, step) DEVCOPY_LANES(DEVCOPY_B < DEVCOPY_A ? 0 : 1)
DEVCOPY_UNARY(DEVCOPY_REALS, sign) DEVCOPY_LANES(devcopy_math::sign(DEVCOPY_A))
DEVCOPY_UNARY(DEVCOPY_REALS, degrees)
    DEVCOPY_LANES(DEVCOPY_A * (devcopy_math::LaneOf<_R>)(180 / M_PI))
DEVCOPY_UNARY(DEVCOPY_REALS, radians)
    DEVCOPY_LANES(DEVCOPY_A * (devcopy_math::LaneOf<_R>)(M_PI / 180))

template <class _A, class _B, class _R = devcopy_math::Wide<_A, _B>>
__device__ _R mul_hi(const _A &a, const _B &b)
    DEVCOPY_LANES(devcopy_math::high_half(DEVCOPY_A, DEVCOPY_B))
template <class _A, class _R = devcopy_math::Wide<_A>> __device__ _R popcount(const _A &a)
    DEVCOPY_LANES(sizeof DEVCOPY_A == 4 ? __popc(DEVCOPY_A) : __popcll(DEVCOPY_A))
template <class _A, class _R = devcopy_math::Wide<_A>> __device__ _R clz(const _A &a)
    DEVCOPY_LANES(sizeof DEVCOPY_A == 4 ? __clz(DEVCOPY_A) : __clzll(DEVCOPY_A))

/* The result is unsigned, so it is right for the least `int` too. */
template <class _A, class _R = DEVCOPY_RESULT(DEVCOPY_INTEGER_VECTORS, _A),
          class _U = devcopy_math::If<sizeof(devcopy_math::LaneOf<_R>) == 4,
                                      devcopy_math::Vector<uint, devcopy_math::Of<_R>::lanes>>>
__device__ _U abs(const _A &a)
    DEVCOPY_EACH_LANE(_U, DEVCOPY_A > 0 ? DEVCOPY_A : 0u - DEVCOPY_A)

/* These three look at the top bit of each lane of a mask. */
template <class _A, class _R = DEVCOPY_RESULT(DEVCOPY_INTEGER_VECTORS, _A)>
__device__ int any(const _A &mask) {
    int found = 0;
    for (int i = 0; i < devcopy_math::Of<_R>::lanes; i++)
        found |= devcopy_math::as<devcopy_math::Mask<_R>>(mask, i) < 0;
    return found;
}
template <class _A, class = DEVCOPY_RESULT(DEVCOPY_INTEGER_VECTORS, _A)>
__device__ int all(const _A &mask) { return !any(~mask); }
template <class _A, class _B, class _C, class _R = DEVCOPY_RESULT(DEVCOPY_VECTORS, _A, _B),
          class _M = devcopy_math::Mask<DEVCOPY_RESULT(DEVCOPY_INTEGER_VECTORS, _C)>,
          class = devcopy_math::If<devcopy_math::Same<_M, devcopy_math::Mask<_R>>::value>>
__device__ _R select(const _A &a, const _B &b, const _C &mask)
    DEVCOPY_LANES(devcopy_math::as<_M>(mask, i) < 0 ? DEVCOPY_B : DEVCOPY_A)

template <class _A, class _B, class _R = DEVCOPY_RESULT(DEVCOPY_REALS, _A, _B)>
__device__ devcopy_math::LaneOf<_R> dot(const _A &a, const _B &b) {
    auto sum = devcopy_math::as<_R>(a, 0) * devcopy_math::as<_R>(b, 0);
    for (int i = 1; i < devcopy_math::Of<_R>::lanes; i++) sum += DEVCOPY_A * DEVCOPY_B;
    return sum;
}

template <class _A, class _B, class _R = DEVCOPY_RESULT(DEVCOPY_REAL_VECTORS, _A, _B),
          class = decltype(_R::z)>
__device__ _R cross(const _A &a, const _B &b) {
    _R result = {};
    result.x = a.y * b.z - a.z * b.y;
    result.y = a.z * b.x - a.x * b.z;
    result.z = a.x * b.y - a.y * b.x;
    return result;
}

template <class _A, class _R = DEVCOPY_RESULT(DEVCOPY_REALS, _A)>
__device__ devcopy_math::LaneOf<_R> length(const _A &a) {
    auto square = dot(a, a), scale = devcopy_math::scale_for(square);
    if (scale == 1) return ::sqrt(square);
    return ::sqrt(dot(a * scale, a * scale)) / scale;
}

template <class _A, class _B, class _R = DEVCOPY_RESULT(DEVCOPY_REALS, _A, _B)>
__device__ devcopy_math::LaneOf<_R> distance(const _A &a, const _B &b) { return length(a - b); }

namespace devcopy_math {
/* Gives 1 or -1 for each infinite lane, and 0 for each finite one. */
template <class _R> __device__ _R infinite_lanes(const _R &a)
    DEVCOPY_LANES(::copysign((LaneOf<_R>)(::isinf(DEVCOPY_A) ? 1 : 0), DEVCOPY_A))
}

/* As in OpenCL, a vector of zeros stays as it is, and infinite lanes count alone and alike. */
template <class _A, class _R = DEVCOPY_RESULT(DEVCOPY_REALS, _A)>
__device__ _R normalize(const _A &a) {
    auto square = dot(a, a), scale = devcopy_math::scale_for(square);
    if (scale == 1) return a * ::rsqrt(square);
    _R scaled = a * scale;
    if (::isinf(dot(scaled, scaled))) scaled = devcopy_math::infinite_lanes(scaled);
    square = dot(scaled, scaled);
    return square == 0 ? scaled : scaled * ::rsqrt(square);
}
