/* Tells which types are vectors, and makes them convert to each other. */
namespace devcopy_math {

template <bool, class _T = void> struct Enable {};
template <class _T> struct Enable<true, _T> { typedef _T Type; };
template <bool _Holds, class _T = void> using If = typename Enable<_Holds, _T>::Type;

template <class _T, class _U> struct Same { static const bool value = false; };
template <class _T> struct Same<_T, _T> { static const bool value = true; };

/* What a type holds. A number has one lane, and a type that takes no part in arithmetic none. */
template <class _T, int _N, bool _IsReal = Same<_T, float>::value || Same<_T, double>::value>
struct Shape {
    typedef _T Lane;
    static const int lanes = _N;
    static const bool is_real = _IsReal;
};
typedef Shape<void, 0> NoShape;

/* The type of a result with `_N` lanes of `_T`. */
template <class _T, int _N> struct Value {};
template <class _T> struct Value<_T, 1> { typedef _T Type; };

/* Counts the members x, y, z and w. The last overload that fits wins. */
template <int _N> struct Count : Count<_N - 1> { static const int value = _N; };
template <> struct Count<0> { static const int value = 0; };
template <class _V> Count<0> count(Count<0>);
template <class _V, class = decltype(_V::y)> Count<2> count(Count<2>);
template <class _V, class = decltype(_V::z)> Count<3> count(Count<3>);
template <class _V, class = decltype(_V::w)> Count<4> count(Count<4>);

/* Whether a struct has a fourth member, such as a mass after x, y and z. */
template <class _V, class = void> struct HasFourth { static const bool value = false; };
template <class _V> struct HasFourth<_V, decltype(void(_V{0, 0, 0, 0}))> {
    static const bool value = true;
};

/* A struct is a vector if it has OpenCL's layout. That covers the generated structs, whatever
   their names are, and most of CUDA's own types. */
template <class _V, class _T = decltype(_V::x), int _N = decltype(count<_V>(Count<4>()))::value>
If<sizeof(_V) == (_N == 3 ? 4 : _N) * sizeof(_T) && alignof(_V) == sizeof(_V) &&
       !(_N == 3 && HasFourth<_V>::value),
   Shape<_T, _N>>
shape(int, typename Value<_T, _N>::Type * = nullptr);
template <class _V> If<__is_enum(_V), Shape<int, 1>> shape(int);
template <class _V> NoShape shape(...);
template <class _A> struct Of : decltype(shape<_A>(0)) {};
template <class _A> struct Of<const _A> : Of<_A> {};

#define DEVCOPY_NUMBER(_T) template <> struct Of<_T> : Shape<_T, 1> {};
DEVCOPY_NUMBER(bool) DEVCOPY_NUMBER(char) DEVCOPY_NUMBER(signed char) DEVCOPY_NUMBER(uchar)
DEVCOPY_NUMBER(short) DEVCOPY_NUMBER(ushort) DEVCOPY_NUMBER(int) DEVCOPY_NUMBER(uint)
DEVCOPY_NUMBER(long) DEVCOPY_NUMBER(unsigned long) DEVCOPY_NUMBER(long long)
DEVCOPY_NUMBER(unsigned long long) DEVCOPY_NUMBER(float) DEVCOPY_NUMBER(double)
#undef DEVCOPY_NUMBER

template <class _A> using LaneOf = typename Of<_A>::Lane;
template <class _A, class _T, int _N>
using IfHolds = If<Same<LaneOf<_A>, _T>::value && Of<_A>::lanes == _N>;

/* The lane `i` of a vector, which may be const. A number stands for every lane. */
template <class _A> struct Access { typedef LaneOf<_A> &Type; };
template <class _A> struct Access<const _A> { typedef LaneOf<_A> Type; };
template <class _A, int _N> using Lane = If<Of<_A>::lanes == _N, typename Access<_A>::Type>;
template <class _A> __device__ Lane<_A, 1> at(_A &a, int) { return a; }
template <class _A> __device__ Lane<_A, 2> at(_A &a, int i) { return i == 0 ? a.x : a.y; }
template <class _A> __device__ Lane<_A, 3> at(_A &a, int i) {
    return i == 0 ? a.x : i == 1 ? a.y : a.z;
}
template <class _A> __device__ Lane<_A, 4> at(_A &a, int i) {
    return i == 0 ? a.x : i == 1 ? a.y : i == 2 ? a.z : a.w;
}

/* The body of a function that returns `_R`, with `lane` as the lane `i` of the result. */
#define DEVCOPY_EACH_LANE(_R, lane) { \
    _R result; \
    for (int i = 0; i < devcopy_math::Of<_R>::lanes; i++) devcopy_math::at(result, i) = lane; \
    return result; \
}

/* One of CUDA's vectors whose layout is not OpenCL's, with conversions to and from the generated
   struct that has the same lanes. Neither of those two types can be given a conversion itself. */
template <class _Base, class _T, int _N> struct Convertible : _Base {
    Convertible() = default;
    template <int _M = _N, class = If<_M == 3>>
    constexpr __device__ Convertible(_T x, _T y, _T z) : _Base{x, y, z} {}
    template <int _M = _N, class = If<_M == 4>>
    constexpr __device__ Convertible(_T x, _T y, _T z, _T w) : _Base{x, y, z, w} {}
    constexpr __device__ Convertible(const _Base &other) : _Base(other) {}
    template <class _V, class = IfHolds<_V, _T, _N>> __device__ Convertible(const _V &other) {
        for (int i = 0; i < _N; i++) at(*this, i) = at(other, i);
    }
    template <class _V, class = IfHolds<_V, _T, _N>>
    __device__ operator _V() const DEVCOPY_EACH_LANE(_V, at(*this, i))
};
template <class _Base, class _T, int _N> struct Of<Convertible<_Base, _T, _N>> : Shape<_T, _N> {};

#define DEVCOPY_ALIGNED(_T, _N, _V) template <> struct Value<_T, _N> { typedef _V Type; };
#define DEVCOPY_UNALIGNED(_T, _N, _V) \
    template <> struct Value<_T, _N> { typedef Convertible<_V, _T, _N> Type; }; \
    template <> struct Of<_V> : Shape<_T, _N> {};
#define DEVCOPY_VECTORS(_T, name, _Fourth) \
    DEVCOPY_ALIGNED(_T, 2, name##2) DEVCOPY_UNALIGNED(_T, 3, name##3) _Fourth(_T, 4, name##4)
DEVCOPY_VECTORS(int, int, DEVCOPY_ALIGNED)
DEVCOPY_VECTORS(uint, uint, DEVCOPY_ALIGNED)
DEVCOPY_VECTORS(float, float, DEVCOPY_ALIGNED)
DEVCOPY_VECTORS(double, double, DEVCOPY_UNALIGNED)
/* A comparison of doubles gives these. */
DEVCOPY_VECTORS(long long, longlong, DEVCOPY_UNALIGNED)
#undef DEVCOPY_VECTORS
#undef DEVCOPY_UNALIGNED
#undef DEVCOPY_ALIGNED

template <class _T, int _N> using Vector = typename Value<_T, _N>::Type;

/* The shape in which two operands meet. Vectors must agree, and a number widens to a vector,
   unless that would cut off a fraction. Two numbers meet as they do in C. */
template <class _A, class _B, int _N = _A::lanes, int _M = _B::lanes, class = void>
struct Meet : NoShape {};
template <class _A, class _B, int _N>
struct Meet<_A, _B, _N, _N, If<(_N > 1 && Same<typename _A::Lane, typename _B::Lane>::value)>>
    : Shape<typename _A::Lane, _N> {};
template <class _A, class _B, int _N>
struct Meet<_A, _B, _N, 1, If<(_N > 1 && (_A::is_real || !_B::is_real))>>
    : Shape<typename _A::Lane, _N> {};
template <class _A, class _B, int _M> struct Meet<_A, _B, 1, _M, If<(_M > 1)>> : Meet<_B, _A> {};
template <class _A, class _B>
struct Meet<_A, _B, 1, 1> : Shape<decltype(typename _A::Lane() + typename _B::Lane()), 1> {};

/* The kinds of operands that a function takes. */
enum Takes { Numbers = 1, Vectors = 2, Integers = 4, Reals = 8 };
template <int _Takes, class _S,
          bool = _S::lanes != 0 && (_Takes & (_S::lanes > 1 ? Vectors : Numbers)) != 0 &&
                 (_Takes & (_S::is_real ? Reals : Integers)) != 0>
struct Filter {};
template <int _Takes, class _S>
struct Filter<_Takes, _S, true> : Value<typename _S::Lane, _S::lanes> {};

/* `Type` is the result of a lane-wise function, and is missing for operands that it does not take.
   An alias in place of this struct would make the header take many times as long to compile. */
template <int _Takes, class _A, class _B = _A, class _C = _B>
struct Result : Filter<_Takes, Meet<Meet<Of<_A>, Of<_B>>, Of<_C>>> {};

/* The lane `i` of an operand, as a lane of `_R`. */
template <class _R, class _A> __device__ LaneOf<_R> as(const _A &a, int i) {
    return (LaneOf<_R>)at(a, i);
}

} // namespace devcopy_math

