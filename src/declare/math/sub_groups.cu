/* Exchanges values within a warp. */
#define DEVCOPY_SUB_GROUPS 1

inline __device__ int devcopy_any(bool holds) { return __any_sync(devcopy_members(), holds) != 0; }
inline __device__ int devcopy_all(bool holds) { return __all_sync(devcopy_members(), holds) != 0; }

/* The sign promotes a narrow integer, as the overloads in OpenCL C do. */
template <class _T> __device__ auto devcopy_read_lane(_T value, uint lane) -> decltype(+value) {
    return __shfl_sync(devcopy_members(), +value, lane);
}

/* The first lane gathers the result and hands it out, so all lanes get the same bits. A butterfly
   would lose values in a warp that lacks lanes. */
template <class _T, class _F> __device__ _T devcopy_reduce(_T value, _F combine) {
#pragma unroll
    for (uint delta = 16; delta > 0; delta /= 2) {
        _T other = __shfl_down_sync(devcopy_members(), value, delta);
        if (devcopy_lane() + delta < devcopy_lanes()) value = combine(value, other);
    }
    return devcopy_read_lane(value, 0);
}
template <class _T, class _R = decltype(+_T())> __device__ _R devcopy_reduce_add(_T value) {
    return devcopy_reduce(+value, [](_R a, _R b) { return a + b; });
}
template <class _T, class _R = decltype(+_T())> __device__ _R devcopy_reduce_min(_T value) {
    return devcopy_reduce(+value, [](_R a, _R b) { return min(a, b); });
}
template <class _T, class _R = decltype(+_T())> __device__ _R devcopy_reduce_max(_T value) {
    return devcopy_reduce(+value, [](_R a, _R b) { return max(a, b); });
}

/* An expression that does not build unless `holds`. */
#define DEVCOPY_NEEDS(holds, message) (void)[] { static_assert(holds, message); }

