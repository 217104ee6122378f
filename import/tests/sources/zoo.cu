// One of each kind of type, kernel and variable that CUDA C++ has.
#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include "shapes.h"

namespace sim {
enum class Mode : unsigned char { Idle, Running = 200 };
enum Axis { kX = -1, kY, kZ };

struct Base {
    int id;
};

struct Body : Base {
    float3 position;
    Mode mode;
    Axis axis;
    __half2 spin;
    point_t corner;
};

template <class T, int N> struct Grid {
    T cells[N];
    size_t pitch;
};

template <class T, int N> __global__ void advance(Grid<T, N> grid, T *out) {
    *out = grid.cells[N - 1] + grid.pitch;
}

__global__ void read_body(const Body &body, float *out) {
    out[0] = body.id + body.position.z + (int)body.mode + body.axis;
    out[1] = __high2float(body.spin) + body.corner.y;
}

__device__ unsigned launches;
} // namespace sim

class Guarded {
    char tag;
    double secret;

  public:
    __device__ double get() const { return tag + secret; }
};

struct Flags {
    unsigned ready : 1, level : 5;
    short count;
};

struct alignas(32) Wide {
    char low;
    alignas(16) int high;
};

struct Either {
    int kind;
    union {
        float real;
        unsigned whole;
    };
};

struct Negate {
    __device__ float operator()(float x) const { return -x; }
};

// No code looks into these, so the first description lacks their members.
struct Inner { double mass; };
struct alignas(8) Aligned { float x, y; };
struct Outer { const Inner *inner; Outer *next; Aligned pair; Negate unused[3]; };
struct Handle;

struct Shape {
    virtual __device__ float area() const { return 0; }
};

__constant__ float weights[3];
__constant__ const int table[2][2] = {{1, 2}, {3, 4}};
__device__ point_t origin;
__device__ float *cursor;

extern "C" __global__ void weigh(float *out) {
    *out = weights[2] + table[1][threadIdx.x] + origin.x;
    sim::launches++;
}

__global__ void read_odd(Guarded guarded, Flags flags, const Wide *wide, Either either, double *out) {
    out[0] = guarded.get();
    out[1] = flags.level + flags.count;
    out[2] = wide->high;
    out[3] = either.real;
}

__global__ void apply(Negate op, float *value, bool, __nv_bfloat16, int64_t, uint4) {
    *value = op(*value);
}

__global__ void unread(Outer *outer, Handle *handle, const Shape *shape, float (*callback)(float)) {}

__global__ void gather(const float *const *rows, float *const *targets, float (*pairs)[2]) {
    *targets[0] = rows[1][0] + pairs[0][1];
}

__global__ void scale(float *value) { *value *= 2; }
__global__ void scale(int *value) { *value *= 3; }

__global__ void reverse(int *values) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    values[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

template <unsigned Size, sim::Mode M> __global__ void sized(unsigned *out) { *out = Size + (int)M; }

#if __CUDA_ARCH__ >= 890 || !defined(__CUDACC_RTC__)
__global__ void recent(int *value) { *value = 89; }
#endif

namespace {
__global__ void hidden(point_t *point) { point->x = 9; }
} // namespace
