// <math.h> and <cmath> for NVRTC, which has the functions built in for float and for double. This
// adds the constants, the names in std, and the overloads for integers and for mixed arguments.
#pragma once
#ifndef INFINITY
#define INFINITY __INFINITY__
#endif
#ifndef NAN
#define NAN __NAN__
#endif
#ifndef HUGE_VALF
#define HUGE_VALF __INFINITY__
#endif
#ifndef HUGE_VAL
#define HUGE_VAL ((double)__INFINITY__)
#endif
#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef M_LOG10E
#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440
#endif
#ifndef FP_NAN
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif

#if __cplusplus >= 201103L
namespace _Devcopy {
// The type in which a number is computed. Other types have none, and so match no overload.
float _Real(float *);
double _Real(double *);
template <class _T, class = decltype(_T() % 1), class = char[__is_class(_T) ? -1 : 1]>
double _Real(_T *);
template <class _T> using _RealOf = decltype(_Real((_T *)0));
template <class _T, class _U, class _V = float>
using _Common = decltype(_RealOf<_T>() + _RealOf<_U>() + _RealOf<_V>());
}

// The built-in functions are no templates, so they win wherever they match exactly.
#define _DEVCOPY_NAMES(_F, _FloatF) namespace std { using ::_F; using ::_FloatF; }
#define _DEVCOPY_UNARY(_F) \
    template <class _T, class _R = _Devcopy::_RealOf<_T>, class = decltype(_T() % 1)> \
    __device__ auto _F(_T _X) -> decltype(_F(0.0)) { return _F((_R)_X); }
#define _DEVCOPY_1(_F, _FloatF) _DEVCOPY_UNARY(_F) _DEVCOPY_NAMES(_F, _FloatF)
#define _DEVCOPY_2(_F, _FloatF) \
    template <class _T, class _U, class _R = _Devcopy::_Common<_T, _U>> \
    __device__ _R _F(_T _X, _U _Y) { return _F((_R)_X, (_R)_Y); } \
    _DEVCOPY_NAMES(_F, _FloatF)

_DEVCOPY_1(sin, sinf) _DEVCOPY_1(cos, cosf) _DEVCOPY_1(tan, tanf)
_DEVCOPY_1(asin, asinf) _DEVCOPY_1(acos, acosf) _DEVCOPY_1(atan, atanf)
_DEVCOPY_1(sinh, sinhf) _DEVCOPY_1(cosh, coshf) _DEVCOPY_1(tanh, tanhf)
_DEVCOPY_1(asinh, asinhf) _DEVCOPY_1(acosh, acoshf) _DEVCOPY_1(atanh, atanhf)
_DEVCOPY_1(exp, expf) _DEVCOPY_1(exp2, exp2f) _DEVCOPY_1(expm1, expm1f)
_DEVCOPY_1(log, logf) _DEVCOPY_1(log2, log2f) _DEVCOPY_1(log10, log10f)
_DEVCOPY_1(log1p, log1pf) _DEVCOPY_1(logb, logbf) _DEVCOPY_1(ilogb, ilogbf)
_DEVCOPY_1(sqrt, sqrtf) _DEVCOPY_1(cbrt, cbrtf) _DEVCOPY_1(fabs, fabsf)
_DEVCOPY_1(erf, erff) _DEVCOPY_1(erfc, erfcf)
_DEVCOPY_1(tgamma, tgammaf) _DEVCOPY_1(lgamma, lgammaf)
_DEVCOPY_1(ceil, ceilf) _DEVCOPY_1(floor, floorf) _DEVCOPY_1(trunc, truncf)
_DEVCOPY_1(round, roundf) _DEVCOPY_1(lround, lroundf) _DEVCOPY_1(llround, llroundf)
_DEVCOPY_1(rint, rintf) _DEVCOPY_1(lrint, lrintf) _DEVCOPY_1(llrint, llrintf)
_DEVCOPY_1(nearbyint, nearbyintf)
_DEVCOPY_2(pow, powf) _DEVCOPY_2(atan2, atan2f) _DEVCOPY_2(hypot, hypotf)
_DEVCOPY_2(fmin, fminf) _DEVCOPY_2(fmax, fmaxf) _DEVCOPY_2(fdim, fdimf)
_DEVCOPY_2(fmod, fmodf) _DEVCOPY_2(remainder, remainderf)
_DEVCOPY_2(copysign, copysignf) _DEVCOPY_2(nextafter, nextafterf)
_DEVCOPY_UNARY(isnan) _DEVCOPY_UNARY(isinf) _DEVCOPY_UNARY(isfinite) _DEVCOPY_UNARY(signbit)
template <class _T, class _U, class _V, class _R = _Devcopy::_Common<_T, _U, _V>>
__device__ _R fma(_T _X, _U _Y, _V _Z) { return fma((_R)_X, (_R)_Y, (_R)_Z); }
_DEVCOPY_NAMES(fma, fmaf) _DEVCOPY_NAMES(frexp, frexpf) _DEVCOPY_NAMES(ldexp, ldexpf)
_DEVCOPY_NAMES(modf, modff) _DEVCOPY_NAMES(remquo, remquof) _DEVCOPY_NAMES(nan, nanf)
_DEVCOPY_NAMES(scalbn, scalbnf) _DEVCOPY_NAMES(scalbln, scalblnf)

template <class _T, class _R = _Devcopy::_RealOf<_T>> __device__ int fpclassify(_T _X) {
    _R _Size = fabs((_R)_X);
    _R _Least = sizeof(_R) == 4 ? (_R)1.1754943508222875e-38 : (_R)2.2250738585072014e-308;
    if (!isfinite(_Size)) return isnan(_Size) ? FP_NAN : FP_INFINITE;
    return _Size == 0 ? FP_ZERO : _Size < _Least ? FP_SUBNORMAL : FP_NORMAL;
}
template <class _T, class = _Devcopy::_RealOf<_T>> __device__ bool isnormal(_T _X) {
    return fpclassify(_X) == FP_NORMAL;
}
#define _DEVCOPY_COMPARISON(_F, _Test) \
    template <class _T, class _U, class _R = _Devcopy::_Common<_T, _U>> \
    __device__ bool _F(_T _A, _U _B) { _R _X = _A, _Y = _B; return _Test; } \
    namespace std { using ::_F; }
_DEVCOPY_COMPARISON(isgreater, _X > _Y) _DEVCOPY_COMPARISON(isgreaterequal, _X >= _Y)
_DEVCOPY_COMPARISON(isless, _X < _Y) _DEVCOPY_COMPARISON(islessequal, _X <= _Y)
_DEVCOPY_COMPARISON(islessgreater, _X < _Y || _X > _Y)
_DEVCOPY_COMPARISON(isunordered, _X != _X || _Y != _Y)
namespace std {
using ::abs; using ::isnan; using ::isinf; using ::isfinite; using ::signbit;
using ::fpclassify; using ::isnormal;
}
#endif
