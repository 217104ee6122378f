// One of each kind of type and parameter that OpenCL C has.
#include "shapes.h"

typedef enum { OP_ADD, OP_MUL_ADD = 5, OP_UNDO = -3, OP_LAST = OP_MUL_ADD } op_t;

enum wide { WIDE_LEAST, WIDE_MOST = 0xffffffffffffffffUL };

typedef struct __attribute__((packed)) {
    char tag;
    int count;
    float4 colour;
} packed_t;

// Every member lies at its natural offset, so only the alignment shows that this is packed.
typedef struct __attribute__((packed)) {
    int first, second;
} tight_t;

typedef struct {
    char flag;
    int late __attribute__((aligned(64)));
    float weights[40];
    short grid[2][3];
} spaced_t;

typedef union {
    float value;
    uint bits;
    uchar low;
} word_t;

typedef struct {
    op_t op;
    union {
        int index;
        float scale;
    };
    struct {
        float3 at;
        uchar isLit;
    } light;
    point_t corners[2];
    word_t word;
    ulong N, n;
    int type;
} scene_t;

// No variant fills this union without padding.
typedef union {
    struct { char small; int large; } mixed;
    short narrow;
} ragged_t;

struct node {
    global struct node *next;
    global const float *values;
    int length;
};

kernel void read_scene(scene_t scene, constant spaced_t *spaced, global float *out) {
    out[0] = scene.op;
    out[1] = scene.scale;
    out[2] = scene.light.at.z + scene.light.isLit;
    out[3] = scene.corners[1].y;
    out[4] = scene.word.low;
    out[5] = scene.N * 10 + scene.n;
    out[6] = scene.type * FACTOR;
    out[7] = spaced->late + spaced->weights[39] + spaced->grid[1][2];
}

kernel void read_odd(global const packed_t *packed, tight_t tight, global const ragged_t *ragged,
                     global int *out) {
    out[0] = packed[1].count;
    out[1] = tight.second;
    out[2] = ragged->mixed.large;
}

kernel void walk(global const struct node *first, global float *sum) {
    *sum = first->values[first->length - 1];
}

kernel __attribute__((reqd_work_group_size(4, 2, 1)))
void reverse(global int *in, local int *tile) {
    size_t own = get_local_id(1) * 4 + get_local_id(0);
    tile[own] = in[own];
    barrier(CLK_LOCAL_MEM_FENCE);
    in[own] = tile[7 - own];
}

kernel void sample(read_only image2d_t image, write_only image2d_t doubled, sampler_t sampler) {
    write_imagef(doubled, (int2)(0), 2 * read_imagef(image, sampler, (int2)(0)));
}

#define DEFINE_FILL(T) kernel void fill_##T(global T *self, T value) { *self = value; }
DEFINE_FILL(uchar)
DEFINE_FILL(long2)

// These names mean something else in the generated Rust.
kernel void kernels(void) {}
kernel void program(int crate, int fn, enum wide gen) {}
kernel void scene(global scene_t *scenes) {}

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void halve(global half *value) { *value /= 2; }
#endif
