/* Integer types, constants, formats and the assertion. scalars.cl gives OpenCL the same names. */
#include <stand-ins/float.h>
#include <stand-ins/limits.h>
#include <stand-ins/math.h>
#define DEVCOPY_DOUBLES 1

/* A functor's prelude has these types already. On Linux, `ulong` must be that of <sys/types.h>. */
#ifndef DEVCOPY_CUDA
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef long long slong;
#ifdef __LP64__
typedef unsigned long ulong;
#else
typedef unsigned long long ulong;
#endif
#endif

#ifndef M_PI_F
#define M_E_F ((float)M_E)
#define M_LOG2E_F ((float)M_LOG2E)
#define M_LOG10E_F ((float)M_LOG10E)
#define M_LN2_F ((float)M_LN2)
#define M_LN10_F ((float)M_LN10)
#define M_PI_F ((float)M_PI)
#define M_PI_2_F ((float)M_PI_2)
#define M_PI_4_F ((float)M_PI_4)
#define M_1_PI_F ((float)M_1_PI)
#define M_2_PI_F ((float)M_2_PI)
#define M_2_SQRTPI_F ((float)M_2_SQRTPI)
#define M_SQRT2_F ((float)M_SQRT2)
#define M_SQRT1_2_F ((float)M_SQRT1_2)
#endif

#ifndef PRId64
#define PRId64 "lld"
#define PRIu64 "llu"
#define PRIx64 "llx"
#endif

/* This calls what `assert` calls, but takes no notice of NDEBUG. */
inline __device__ bool devcopy_check(bool holds, const char *condition, const char *file,
                                     uint line, const char *function) {
    if (!holds) __assertfail(condition, file, line, function, 1);
    return holds;
}
#define devcopy_assert(condition) \
    devcopy_check((condition) ? true : false, #condition, __FILE__, __LINE__, __func__)

#define DEVCOPY_OVERLOAD inline __device__

