/* The CUDA half of the prelude. prelude.cl gives OpenCL the same names. */
#define DEVCOPY_CUDA 1
#define DEVCOPY_GLOBAL
#define DEVCOPY_LOCAL
#define DEVCOPY_SHARED __shared__
#define DEVCOPY_FN __device__
#define DEVCOPY_NOINLINE __noinline__
#define DEVCOPY_TYPEOF decltype
#if __CUDA_ARCH__ >= 700
#define DEVCOPY_IN_PLACE __grid_constant__
#else
#define DEVCOPY_IN_PLACE
#endif
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long long ulong;
typedef long long slong;

#define DEVCOPY_AXIS(v, d) ((d) == 0 ? v.x : (d) == 1 ? v.y : v.z)
#define local_id(d) ((uint)DEVCOPY_AXIS(threadIdx, d))
#define local_size(d) ((uint)DEVCOPY_AXIS(blockDim, d))
#define group_id(d) ((ulong)DEVCOPY_AXIS(blockIdx, d))
#define group_count(d) ((ulong)DEVCOPY_AXIS(gridDim, d))
#define global_id(d) (group_id(d) * local_size(d) + local_id(d))
#define devcopy_barrier() __syncthreads()

#define DEVCOPY_ATOMIC(name, T, cuda) \
    static inline __device__ T name(volatile T *p, T value) { return cuda((T *)p, value); }
#define DEVCOPY_ATOMICS(T) \
    DEVCOPY_ATOMIC(atomic_add, T, atomicAdd) \
    DEVCOPY_ATOMIC(atomic_sub, T, atomicSub) \
    DEVCOPY_ATOMIC(atomic_min, T, atomicMin) \
    DEVCOPY_ATOMIC(atomic_max, T, atomicMax) \
    DEVCOPY_ATOMIC(atomic_and, T, atomicAnd) \
    DEVCOPY_ATOMIC(atomic_or, T, atomicOr) \
    DEVCOPY_ATOMIC(atomic_xor, T, atomicXor) \
    DEVCOPY_ATOMIC(atomic_xchg, T, atomicExch) \
    static inline __device__ T atomic_inc(volatile T *p) { return atomicAdd((T *)p, (T)1); } \
    static inline __device__ T atomic_dec(volatile T *p) { return atomicSub((T *)p, (T)1); } \
    static inline __device__ T atomic_cmpxchg(volatile T *p, T expected, T value) { \
        return atomicCAS((T *)p, expected, value); \
    }
DEVCOPY_ATOMICS(int)
DEVCOPY_ATOMICS(uint)
DEVCOPY_ATOMIC(atom_add, ulong, atomicAdd)
DEVCOPY_ATOMIC(atomic_add_float, float, atomicAdd)
#if __CUDA_ARCH__ >= 600
DEVCOPY_ATOMIC(atomic_add_double, double, atomicAdd)
#endif
