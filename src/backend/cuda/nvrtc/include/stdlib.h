// What device code can use of <stdlib.h>, <stdio.h>, <string.h> and <time.h>, and of their C++
// forms. NVRTC has the functions built in.
#pragma once
#include <stand-ins/stddef.h>
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define EOF (-1)
namespace std {
using ::abs; using ::labs; using ::llabs; using ::malloc; using ::free;
using ::printf; using ::memcpy; using ::memset; using ::clock; using ::clock_t;
}
