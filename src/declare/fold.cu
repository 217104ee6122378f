/* CUDA allows 65,535 blocks along the second and third axes. For a range that needs more, the host launches
   at least as many blocks in rows, and each block works out here which of the range's groups it is. */
#undef group_id
#undef group_count
#define group_id(d) ((ulong)DEVCOPY_AXIS(devcopy_group_id, d))
#define group_count(d) ((ulong)DEVCOPY_AXIS(devcopy_group_count, d))
#define DEVCOPY_GROUPS_ALONG(d) (uint)((range_size(d) + local_size(d) - 1) / local_size(d))
#define DEVCOPY_UNFOLD \
    uint3 devcopy_group_id = blockIdx; \
    dim3 devcopy_group_count = gridDim; \
    if (range_size(1) > 65535ull * local_size(1) || range_size(2) > 65535ull * local_size(2)) { \
        devcopy_group_count = dim3(DEVCOPY_GROUPS_ALONG(0), DEVCOPY_GROUPS_ALONG(1), DEVCOPY_GROUPS_ALONG(2)); \
        const ulong devcopy_block = (ulong)blockIdx.y * gridDim.x + blockIdx.x; \
        const ulong devcopy_row = devcopy_block / group_count(0); \
        if (devcopy_row / group_count(1) >= group_count(2)) return; \
        devcopy_group_id.x = (uint)(devcopy_block % group_count(0)); \
        devcopy_group_id.y = (uint)(devcopy_row % group_count(1)); \
        devcopy_group_id.z = (uint)(devcopy_row / group_count(1)); \
    }
