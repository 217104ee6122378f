#pragma once
#include "../real.h"

typedef struct {
    real x, y;
} point_t;
