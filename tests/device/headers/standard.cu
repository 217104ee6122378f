// Uses the standard headers, and asserts what the standards say of them. A host compiler accepts
// the same assertions.
#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>

#define HOLDS(...) static_assert(__VA_ARGS__, #__VA_ARGS__)
#define SAME(...) HOLDS(std::is_same<__VA_ARGS__>::value)
template <class T> using Limits = std::numeric_limits<T>;

struct Plain { char a; double b; int c[3]; };
struct Derived : Plain {};
struct Owner { Owner(int) {} Owner(const Owner &) = delete; ~Owner() {} };
struct Twice { long operator()(int x) const { return 2 * x; } };
enum class Small : unsigned char { One };

HOLDS(offsetof(Plain, b) == 8 && offsetof(Plain, c[1]) == 20);
HOLDS(sizeof(int8_t) == 1 && sizeof(std::uint16_t) == 2 && sizeof(uintptr_t) == sizeof(void *));
HOLDS(INT8_MIN == -128 && INT16_MAX == 0x7fff && UINT32_MAX + 1 == 0 && INT64_MAX == ~0ULL / 2);
HOLDS(UINT64_C(1) << 63 == 0x8000000000000000 && SIZE_MAX == (size_t)-1);
HOLDS(INT_MAX == ~0U / 2 && LONG_MAX == ~0UL / 2 && CHAR_MAX == Limits<char>::max());
#if UINT64_MAX <= UINT32_MAX || INT_MIN >= 0
#error the limits must work in the preprocessor
#endif

HOLDS(FLT_MAX == 0x1.fffffep127 && FLT_MIN == 0x1p-126 && FLT_EPSILON == 0x1p-23);
HOLDS(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_MIN == 0x1p-1022 && DBL_EPSILON == 0x1p-52);
HOLDS(Limits<float>::max() == FLT_MAX && Limits<const float>::lowest() == -FLT_MAX);
HOLDS(Limits<float>::min() == FLT_MIN && Limits<float>::epsilon() == FLT_EPSILON);
HOLDS(Limits<double>::max() == DBL_MAX && Limits<double>::min() == DBL_MIN);
HOLDS(Limits<double>::epsilon() == DBL_EPSILON && Limits<double>::denorm_min() == 0x1p-1074);
HOLDS(Limits<float>::denorm_min() == 0x1p-149 && Limits<double>::infinity() > DBL_MAX);
HOLDS(Limits<int64_t>::min() == INT64_MIN && Limits<uint64_t>::max() == UINT64_MAX);
HOLDS(Limits<int8_t>::lowest() == -128 && Limits<bool>::max() && Limits<unsigned>::min() == 0);
HOLDS(Limits<int>::digits10 == 9 && Limits<uint64_t>::digits10 == 19 && Limits<short>::digits == 15);
HOLDS(!Limits<Plain>::is_specialized && Limits<float>::digits == FLT_MANT_DIG);
HOLDS(M_PI == 0x1.921fb54442d18p1 && M_PI_2 * 2 == M_PI && M_SQRT2 == 2 * M_SQRT1_2);
HOLDS(M_E == 0x1.5bf0a8b145769p1 && M_LN2 == 0x1.62e42fefa39efp-1);

SAME(decltype(std::sqrt(2)), double);
SAME(decltype(sqrt(2.f)), float);
SAME(decltype(std::pow(2, 3)), double);
SAME(decltype(std::fmax(1.f, 2.)), double);
SAME(decltype(std::fma(1.f, 2.f, 3.f)), float);
SAME(decltype(std::lround(1)), long);
SAME(decltype(std::abs(1.f)), float);

SAME(std::decay_t<const int (&)[2]>, const int *);
SAME(std::decay_t<const int &&>, int);
SAME(std::remove_pointer_t<const int *const>, const int);
SAME(std::make_unsigned_t<const long long>, const unsigned long long);
SAME(std::make_unsigned_t<long>, unsigned long);
SAME(std::make_signed_t<Small>, signed char);
enum class Large : long { One };
SAME(std::make_unsigned_t<Large>, unsigned long);
SAME(std::underlying_type_t<Small>, unsigned char);
SAME(std::common_type_t<char, float &, int>, float);
SAME(std::conditional_t<false, int, std::enable_if_t<true>>, void);
SAME(std::invoke_result_t<Twice, char>, long);
SAME(std::add_lvalue_reference_t<void>, void);
SAME(std::make_index_sequence<5>, std::index_sequence<0, 1, 2, 3, 4>);
HOLDS(std::is_integral_v<const bool> && !std::is_integral_v<Small> && std::is_scalar_v<Small>);
HOLDS(std::is_signed_v<float> && std::is_unsigned_v<bool> && !std::is_signed_v<Plain>);
HOLDS(std::is_convertible_v<Derived *, Plain *> && !std::is_convertible_v<Plain *, Derived *>);
HOLDS(std::is_base_of_v<Plain, Derived> && std::is_trivially_copyable_v<Plain>);
HOLDS(std::is_constructible_v<Owner, int> && !std::is_copy_constructible_v<Owner>);
HOLDS(!std::is_trivially_destructible_v<Owner> && std::is_nothrow_move_assignable_v<Plain>);
HOLDS(std::is_function_v<int(int)> && !std::is_object_v<int &> && std::is_pointer_v<int *const>);
HOLDS(std::rank_v<int[2][3]> == 2 && std::extent_v<int[2][3], 1> == 3);
HOLDS(std::is_invocable_v<Twice, int> && !std::is_invocable_v<Twice, Plain>);
HOLDS(std::conjunction_v<> && std::disjunction_v<std::false_type, std::is_void<void>>);

HOLDS(std::min(2, 1) == 1 && std::max<long>(2, 3) == 3 && std::max({1, 4, 2}) == 4);
HOLDS(std::clamp(7, 0, 5) == 5 && std::clamp(-7, 0, 5) == 0 && std::min({3, 2, 4}) == 2);
HOLDS(std::make_pair(1, 2) < std::make_pair(1, 3) && std::minmax(2, 1).first == 1);

extern "C" __global__ void test(float *out) {
    int a = 1, b = 2;
    std::swap(a, b);
    auto [low, high] = std::make_pair(std::exchange(a, 5), b);
    uint32_t bits;
    std::memcpy(&bits, out, sizeof bits);
    assert(bits == 0);
    if (bits) std::printf("%" PRIu64 "\n", (uint64_t)bits);
    out[0] = low * 100 + high * 10 + a;
    out[1] = -INFINITY;
    out[2] = std::isnan(NAN) + std::isinf(Limits<double>::infinity()) + !std::signbit(NAN);
    out[3] = std::sqrt(bits + 16) + std::pow(2, bits + 3) + std::fmax(1.f, bits + 2.);
    out[4] = std::isnormal(FLT_MIN) + (std::fpclassify(DBL_MIN / 2 + bits) == FP_SUBNORMAL);
}
