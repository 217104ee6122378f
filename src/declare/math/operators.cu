/* OpenCL's operators on vectors. They are templates, so a source's own overloads take precedence. */
#define DEVCOPY_RESULT(takes, ...) \
    devcopy_math::Result<DEVCOPY_TAKES_##takes, __VA_ARGS__>
#define DEVCOPY_TAKES_VECTORS (DEVCOPY_TAKES_REAL_VECTORS | devcopy_math::Integers)
#define DEVCOPY_TAKES_REAL_VECTORS (devcopy_math::Vectors | devcopy_math::Reals)
#define DEVCOPY_TAKES_INTEGER_VECTORS (devcopy_math::Vectors | devcopy_math::Integers)
#define DEVCOPY_TAKES_ALL (DEVCOPY_TAKES_VECTORS | devcopy_math::Numbers)
#define DEVCOPY_TAKES_REALS (DEVCOPY_TAKES_REAL_VECTORS | devcopy_math::Numbers)
#define DEVCOPY_TAKES_INTEGERS (DEVCOPY_TAKES_INTEGER_VECTORS | devcopy_math::Numbers)

/* Each of these defines a function whose result has `lane` in every lane. That expression finds
   the lanes of the operands `a`, `b` and `c` with DEVCOPY_LANE. */
#define DEVCOPY_LANE(operand) devcopy_math::as<_R>(operand, i)
#define DEVCOPY_UNARY(takes, name, lane) \
    template <class _A, class _R = DEVCOPY_RESULT(takes, _A)> \
    __device__ _R name(const _A &a) DEVCOPY_EACH_LANE(_R, lane)
#define DEVCOPY_BINARY(takes, name, lane) \
    template <class _A, class _B, class _R = DEVCOPY_RESULT(takes, _A, _B)> \
    __device__ _R name(const _A &a, const _B &b) DEVCOPY_EACH_LANE(_R, lane)
#define DEVCOPY_TERNARY(takes, name, lane) \
    template <class _A, class _B, class _C, class _R = DEVCOPY_RESULT(takes, _A, _B, _C)> \
    __device__ _R name(const _A &a, const _B &b, const _C &c) DEVCOPY_EACH_LANE(_R, lane)

DEVCOPY_UNARY(VECTORS, operator+, DEVCOPY_LANE(a))
DEVCOPY_UNARY(VECTORS, operator-, -DEVCOPY_LANE(a))
DEVCOPY_UNARY(INTEGER_VECTORS, operator~, ~DEVCOPY_LANE(a))

#define DEVCOPY_OPERATOR(takes, op, right) \
    DEVCOPY_BINARY(takes, operator op, DEVCOPY_LANE(a) op right) \
    template <class _A, class _B, class = DEVCOPY_RESULT(takes, _A, _B), \
              class = devcopy_math::If<(devcopy_math::Of<_A>::lanes > 1)>> \
    __device__ _A &operator op##=(_A &a, const _B &b) { return a = a op b; }
DEVCOPY_OPERATOR(VECTORS, +, DEVCOPY_LANE(b))
DEVCOPY_OPERATOR(VECTORS, -, DEVCOPY_LANE(b))
DEVCOPY_OPERATOR(VECTORS, *, DEVCOPY_LANE(b))
DEVCOPY_OPERATOR(VECTORS, /, DEVCOPY_LANE(b))
DEVCOPY_OPERATOR(INTEGER_VECTORS, %, DEVCOPY_LANE(b))
DEVCOPY_OPERATOR(INTEGER_VECTORS, &, DEVCOPY_LANE(b))
DEVCOPY_OPERATOR(INTEGER_VECTORS, |, DEVCOPY_LANE(b))
DEVCOPY_OPERATOR(INTEGER_VECTORS, ^, DEVCOPY_LANE(b))
/* OpenCL takes the count of a shift modulo the width of a lane. */
DEVCOPY_OPERATOR(INTEGER_VECTORS, <<, (DEVCOPY_LANE(b) & (8 * sizeof result.x - 1)))
DEVCOPY_OPERATOR(INTEGER_VECTORS, >>, (DEVCOPY_LANE(b) & (8 * sizeof result.x - 1)))
#undef DEVCOPY_OPERATOR

/* A comparison gives signed integers as wide as the lanes: -1 where it holds, and 0 elsewhere. */
namespace devcopy_math {
template <int _Bytes> struct Signed { typedef int Type; };
template <> struct Signed<8> { typedef long long Type; };
template <class _R> using Mask = Vector<typename Signed<sizeof(LaneOf<_R>)>::Type, Of<_R>::lanes>;
}
#define DEVCOPY_COMPARISON(op) \
    template <class _A, class _B, class _R = DEVCOPY_RESULT(VECTORS, _A, _B)> \
    __device__ devcopy_math::Mask<_R> operator op(const _A &a, const _B &b) \
        DEVCOPY_EACH_LANE(devcopy_math::Mask<_R>, DEVCOPY_LANE(a) op DEVCOPY_LANE(b) ? -1 : 0)
DEVCOPY_COMPARISON(==) DEVCOPY_COMPARISON(!=) DEVCOPY_COMPARISON(<) DEVCOPY_COMPARISON(<=)
DEVCOPY_COMPARISON(>) DEVCOPY_COMPARISON(>=)
#undef DEVCOPY_COMPARISON

