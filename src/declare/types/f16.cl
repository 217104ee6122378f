static inline float SELF_to_float(SELF value) { return vload_half(0, (const __private half *)&value); }
static inline SELF SELF_from_float(float value) {
    SELF result;
    vstore_half_rte(value, 0, (__private half *)&result);
    return result;
}
