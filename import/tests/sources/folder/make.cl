// This and use.cl share a type, from a header outside their folder.
#include "../include/shapes.h"

kernel void make(global point_t *point) { point->x = 1, point->y = 2; }
