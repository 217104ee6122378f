/* The ids of a sub-group on NVIDIA's devices, in both dialects. */
#if defined(__CUDACC__) || defined(__NV_CL_C_VERSION) || defined(__NVPTX__) || \
    defined(cl_nv_pragma_unroll)
#define DEVCOPY_WARPS

/* A warp is 32 work-items that follow each other in the group, with the first axis fastest. */
#ifdef __CUDACC__
DEVCOPY_OVERLOAD uint devcopy_item(void) {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
DEVCOPY_OVERLOAD uint devcopy_items(void) { return blockDim.x * blockDim.y * blockDim.z; }
#else
DEVCOPY_OVERLOAD uint devcopy_item(void) {
    uint row = (uint)get_local_id(1) + (uint)get_local_size(1) * (uint)get_local_id(2);
    return (uint)get_local_id(0) + (uint)get_local_size(0) * row;
}
DEVCOPY_OVERLOAD uint devcopy_items(void) {
    return (uint)get_local_size(0) * (uint)get_local_size(1) * (uint)get_local_size(2);
}
#endif
DEVCOPY_OVERLOAD uint devcopy_lane(void) { return devcopy_item() % 32; }
DEVCOPY_OVERLOAD uint devcopy_sub_group(void) { return devcopy_item() / 32; }
DEVCOPY_OVERLOAD uint devcopy_sub_groups(void) { return (devcopy_items() + 31) / 32; }
DEVCOPY_OVERLOAD uint devcopy_max_lanes(void) { return 32; }
DEVCOPY_OVERLOAD uint devcopy_lanes(void) {
    return min(32u, devcopy_items() - 32 * devcopy_sub_group());
}

/* A bit for each lane that exists. The last warp of a group may lack some. */
DEVCOPY_OVERLOAD uint devcopy_members(void) { return 0xffffffffu >> (32 - devcopy_lanes()); }
#endif

