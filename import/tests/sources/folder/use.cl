#include "../include/shapes.h"

kernel void sum(global const point_t *point, global real *out) { *out = point->x + point->y; }
