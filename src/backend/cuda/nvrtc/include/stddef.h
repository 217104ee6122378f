// <stddef.h> and <cstddef> for NVRTC, which has size_t, ptrdiff_t and NULL built in.
#pragma once
// The macro of cuda/std, which may have come first, gives no constant.
#undef offsetof
#define offsetof(_Type, _Member) ((size_t)__INTADDR__(&((_Type *)0)->_Member))
namespace std {
using ::ptrdiff_t;
using ::size_t;
#if __cplusplus >= 201103L
typedef decltype(nullptr) nullptr_t;
#endif
#if __cplusplus >= 201703L
enum class byte : unsigned char {};
#endif
}
