/* OpenCL's operators on vectors. As templates, they give way to a source's own overloads. */
#define DEVCOPY_RESULT(takes, ...) typename devcopy_math::Result<takes, __VA_ARGS__>::Type
#define DEVCOPY_VECTORS (DEVCOPY_REAL_VECTORS | devcopy_math::Integers)
#define DEVCOPY_REAL_VECTORS (devcopy_math::Vectors | devcopy_math::Reals)
#define DEVCOPY_INTEGER_VECTORS (devcopy_math::Vectors | devcopy_math::Integers)
#define DEVCOPY_ALL (DEVCOPY_VECTORS | devcopy_math::Numbers)
#define DEVCOPY_REALS (DEVCOPY_REAL_VECTORS | devcopy_math::Numbers)
#define DEVCOPY_INTEGERS (DEVCOPY_INTEGER_VECTORS | devcopy_math::Numbers)

/* The heads of functions of the operands `a`, `b` and `c`, which return `_R`. */
#define DEVCOPY_UNARY(takes, name) \
    template <class _A, class _R = DEVCOPY_RESULT(takes, _A)> __device__ _R name(const _A &a)
#define DEVCOPY_BINARY(takes, name) \
    template <class _A, class _B, class _R = DEVCOPY_RESULT(takes, _A, _B)> \
    __device__ _R name(const _A &a, const _B &b)
#define DEVCOPY_TERNARY(takes, name) \
    template <class _A, class _B, class _C, class _R = DEVCOPY_RESULT(takes, _A, _B, _C)> \
    __device__ _R name(const _A &a, const _B &b, const _C &c)

/* Their body, in which the expression `lane` gives each lane from those of the operands. */
#define DEVCOPY_LANES(lane) DEVCOPY_EACH_LANE(_R, lane)
#define DEVCOPY_A devcopy_math::as<_R>(a, i)
#define DEVCOPY_B devcopy_math::as<_R>(b, i)
#define DEVCOPY_C devcopy_math::as<_R>(c, i)

DEVCOPY_UNARY(DEVCOPY_VECTORS, operator+) DEVCOPY_LANES(DEVCOPY_A)
DEVCOPY_UNARY(DEVCOPY_VECTORS, operator-) DEVCOPY_LANES(-DEVCOPY_A)
DEVCOPY_UNARY(DEVCOPY_INTEGER_VECTORS, operator~) DEVCOPY_LANES(~DEVCOPY_A)
DEVCOPY_BINARY(DEVCOPY_VECTORS, operator+) DEVCOPY_LANES(DEVCOPY_A + DEVCOPY_B)
DEVCOPY_BINARY(DEVCOPY_VECTORS, operator-) DEVCOPY_LANES(DEVCOPY_A - DEVCOPY_B)
DEVCOPY_BINARY(DEVCOPY_VECTORS, operator*) DEVCOPY_LANES(DEVCOPY_A * DEVCOPY_B)
DEVCOPY_BINARY(DEVCOPY_VECTORS, operator/) DEVCOPY_LANES(DEVCOPY_A / DEVCOPY_B)
DEVCOPY_BINARY(DEVCOPY_INTEGER_VECTORS, operator%) DEVCOPY_LANES(DEVCOPY_A % DEVCOPY_B)
DEVCOPY_BINARY(DEVCOPY_INTEGER_VECTORS, operator&) DEVCOPY_LANES(DEVCOPY_A & DEVCOPY_B)
DEVCOPY_BINARY(DEVCOPY_INTEGER_VECTORS, operator|) DEVCOPY_LANES(DEVCOPY_A | DEVCOPY_B)
DEVCOPY_BINARY(DEVCOPY_INTEGER_VECTORS, operator^) DEVCOPY_LANES(DEVCOPY_A ^ DEVCOPY_B)

/* OpenCL takes the count of a shift modulo the width of a lane. */
#define DEVCOPY_COUNT (DEVCOPY_B & (8 * sizeof result.x - 1))
DEVCOPY_BINARY(DEVCOPY_INTEGER_VECTORS, operator<<) DEVCOPY_LANES(DEVCOPY_A << DEVCOPY_COUNT)
DEVCOPY_BINARY(DEVCOPY_INTEGER_VECTORS, operator>>) DEVCOPY_LANES(DEVCOPY_A >> DEVCOPY_COUNT)

#define DEVCOPY_ASSIGNMENT(takes, name) \
    template <class _A, class _B, class = DEVCOPY_RESULT(takes, _A, _B), \
              class = devcopy_math::If<(devcopy_math::Of<_A>::lanes > 1)>> \
    __device__ _A &name(_A &a, const _B &b)
DEVCOPY_ASSIGNMENT(DEVCOPY_VECTORS, operator+=) { return a = a + b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_VECTORS, operator-=) { return a = a - b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_VECTORS, operator*=) { return a = a * b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_VECTORS, operator/=) { return a = a / b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_INTEGER_VECTORS, operator%=) { return a = a % b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_INTEGER_VECTORS, operator&=) { return a = a & b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_INTEGER_VECTORS, operator|=) { return a = a | b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_INTEGER_VECTORS, operator^=) { return a = a ^ b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_INTEGER_VECTORS, operator<<=) { return a = a << b; }
DEVCOPY_ASSIGNMENT(DEVCOPY_INTEGER_VECTORS, operator>>=) { return a = a >> b; }

/* A comparison gives signed integers as wide as the lanes: -1 where it holds, and 0 elsewhere. */
namespace devcopy_math {
template <int _Bytes> struct Signed { typedef int Type; };
template <> struct Signed<8> { typedef long long Type; };
template <class _R> using Mask = Vector<typename Signed<sizeof(LaneOf<_R>)>::Type, Of<_R>::lanes>;
}
#define DEVCOPY_COMPARISON(name) \
    template <class _A, class _B, class _R = DEVCOPY_RESULT(DEVCOPY_VECTORS, _A, _B)> \
    __device__ devcopy_math::Mask<_R> name(const _A &a, const _B &b)
#define DEVCOPY_MASK(holds) DEVCOPY_EACH_LANE(devcopy_math::Mask<_R>, holds ? -1 : 0)
DEVCOPY_COMPARISON(operator==) DEVCOPY_MASK(DEVCOPY_A == DEVCOPY_B)
DEVCOPY_COMPARISON(operator!=) DEVCOPY_MASK(DEVCOPY_A != DEVCOPY_B)
DEVCOPY_COMPARISON(operator<) DEVCOPY_MASK(DEVCOPY_A < DEVCOPY_B)
DEVCOPY_COMPARISON(operator<=) DEVCOPY_MASK(DEVCOPY_A <= DEVCOPY_B)
DEVCOPY_COMPARISON(operator>) DEVCOPY_MASK(DEVCOPY_A > DEVCOPY_B)
DEVCOPY_COMPARISON(operator>=) DEVCOPY_MASK(DEVCOPY_A >= DEVCOPY_B)

