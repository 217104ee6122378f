// The kernels of the example `molecular_dynamics`, as one would write them in plain CUDA.
struct Params {
    float3 size;
    int3 cells;
    uint capacity, len;
    float cutoff_squared, shift, dt;
};

__device__ int cell_along(float position, float size, int cells) {
    return (int)fminf(fmaxf(position / size * cells, 0.0f), cells - 1.0f);
}

__device__ int3 cell_of(float4 position, const Params &p) {
    return make_int3(cell_along(position.x, p.size.x, p.cells.x),
                     cell_along(position.y, p.size.y, p.cells.y),
                     cell_along(position.z, p.size.z, p.cells.z));
}

#ifdef BIN
KERNEL void run(const float4 *RESTRICT positions, float4 *RESTRICT slots, uint *RESTRICT counts,
                uint *RESTRICT overflows, Params p) {
    WAIT;
    uint i = ID;
    if (i >= p.len) return;
    float4 position = positions[i];
    int3 at = cell_of(position, p);
    uint cell = (at.x * p.cells.y + at.y) * p.cells.z + at.z;
    uint slot = atomicAdd(&counts[cell], 1);
    if (slot < p.capacity) slots[cell * p.capacity + slot] = position;
    else atomicAdd(overflows, 1);
}
#else
// Wraps `cell` into the box, and moves `position` with it.
__device__ int wrap_cell(int cell, int cells, float size, float &position) {
    int image = (cell >= cells) - (cell < 0);
    position -= image * size;
    return cell - image * cells;
}

__device__ float wrap(float position, float size) { return position - size * floorf(position / size); }

KERNEL void run(float4 *RESTRICT positions, float3 *RESTRICT velocities, float *RESTRICT energies,
                const float4 *RESTRICT slots, const uint *RESTRICT counts, Params p) {
    WAIT;
    uint i = ID;
    if (i >= p.len) return;
    float4 position = positions[i];
    int3 home = cell_of(position, p);
    float fx = 0, fy = 0, fz = 0, energy = 0;
    for (int near = 0; near < 27; near++) {
        float x = position.x, y = position.y, z = position.z;
        int cx = wrap_cell(home.x + near / 9 - 1, p.cells.x, p.size.x, x);
        int cy = wrap_cell(home.y + near / 3 % 3 - 1, p.cells.y, p.size.y, y);
        int cz = wrap_cell(home.z + near % 3 - 1, p.cells.z, p.size.z, z);
        uint cell = (cx * p.cells.y + cy) * p.cells.z + cz;
        uint count = min(counts[cell], p.capacity);
        const float4 *others = slots + cell * p.capacity;
        for (uint slot = 0; slot < count; slot++) {
            float4 other = others[slot];
            float dx = x - other.x, dy = y - other.y, dz = z - other.z;
            float square = dx * dx + dy * dy + dz * dz;
            if (square > 0.0f && square < p.cutoff_squared) {
                float inverse = 1.0f / square, sixth = inverse * inverse * inverse;
                float force = 48.0f * sixth * (sixth - 0.5f) * inverse;
                fx += force * dx, fy += force * dy, fz += force * dz;
                energy += 4.0f * sixth * (sixth - 1.0f) - p.shift;
            }
        }
    }
    float half = 0.5f * p.dt;
    float3 v = velocities[i];
    v.x += half * fx, v.y += half * fy, v.z += half * fz;
    energies[i] = 0.5f * (v.x * v.x + v.y * v.y + v.z * v.z + energy);
    v.x += half * fx, v.y += half * fy, v.z += half * fz;
    velocities[i] = v;
    positions[i] = make_float4(wrap(position.x + p.dt * v.x, p.size.x),
                               wrap(position.y + p.dt * v.y, p.size.y),
                               wrap(position.z + p.dt * v.z, p.size.z), 0.0f);
}
#endif
