// The kernels of examples/cg.

FN float quotient(float above, float below) { return below == 0 ? 0.0f : above / below; }

#ifdef MULTIPLY
RUN(const uint *__restrict__ starts, const uint *__restrict__ columns,
    const float *__restrict__ values, const float *__restrict__ p, float *__restrict__ q,
    float *__restrict__ parts, uint len) {
    const uint row = ID;
    float term = 0;
    if (row < len) {
        float product = 0;
        const uint end = starts[row + 1];
#pragma unroll 4
        for (uint k = starts[row]; k < end; k++) product += values[k] * p[columns[k]];
        q[row] = product;
        term = p[row] * product;
    }
    term = SUM_FOR_FIRST(term);
    if (threadIdx.x == 0) parts[blockIdx.x] = term;
}
#endif

#ifdef ADVANCE
RUN(const float *__restrict__ above, const float *__restrict__ below, const float *__restrict__ p,
    const float *__restrict__ q, float *__restrict__ x, float *__restrict__ r,
    float *__restrict__ parts, uint len) {
    const uint i = ID;
    float term = 0;
    if (i < len) {
        const float old_x = x[i], old_r = r[i], own_p = p[i], own_q = q[i];
        const float alpha = quotient(*above, *below);
        const float new_r = old_r - alpha * own_q;
        x[i] = old_x + alpha * own_p;
        r[i] = new_r;
        term = new_r * new_r;
    }
    term = SUM_FOR_FIRST(term);
    if (threadIdx.x == 0) parts[blockIdx.x] = term;
}
#endif

#ifdef TURN
RUN(const float *__restrict__ above, const float *__restrict__ below, const float *__restrict__ r,
    float *__restrict__ p, uint len) {
    const uint i = ID;
    if (i >= len) return;
    const float own_r = r[i], own_p = p[i];
    p[i] = own_r + quotient(*above, *below) * own_p;
}
#endif

// Each block adds up a tile of 16 * BLOCK elements.
#ifdef SUM
RUN(const float *__restrict__ from, float *__restrict__ totals, uint len) {
    float sum = 0;
#pragma unroll
    for (uint k = 0; k < 16; k++) {
        const uint i = (blockIdx.x * 16 + k) * BLOCK + threadIdx.x;
        sum += i < len ? from[i] : 0.0f;
    }
    sum = SUM_FOR_FIRST(sum);
    if (threadIdx.x == 0) totals[blockIdx.x] = sum;
}
#endif
