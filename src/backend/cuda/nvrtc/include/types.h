// <sys/types.h> for NVRTC. On Linux, nvcc gives every source these names.
#pragma once
typedef unsigned short ushort;
typedef unsigned int uint;
typedef ptrdiff_t ssize_t;
// The declarations of a functor kernel have a ulong of their own.
#ifndef DEVCOPY_CUDA
typedef unsigned long ulong;
#endif
