// The user says more about each of these than C does.
#include "shapes.h"

typedef enum { FLIP_X = 1, FLIP_Y = 2 } flips_t;
typedef struct { float x, y, z; } vec3;
struct block { ushort scale; uchar quants[6]; };
typedef struct { int first; char rest[3]; } secret_t;

typedef struct {
    vec3 origin;
    flips_t flips;
    global const char *label;
    int hostNotes[10];
    secret_t secret;
} settings_t;

kernel void blend(global float *src, global float *bias, global const void *blocks,
                  global void *scratch, constant settings_t *settings, global point_t *out) {
    out->x = *src + (bias ? *bias : 100) + ((global const struct block *)blocks)[1].scale;
    out->y = settings->origin.z + settings->flips + settings->hostNotes[9];
    *(global short *)scratch = -2;
}

kernel void blend_image(read_only image2d_t image, global float *out) {
    *out = read_imagef(image, (int2)(0)).x;
}

kernel void unwanted(int value) {}
