// CUB's algorithms on floats, behind one C signature.
// With a null `scratch`, a function only sets `*bytes`.
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

struct Less {
    __device__ bool operator()(float a, float b) const { return a < b; }
};

struct IsNegative {
    __device__ bool operator()(float x) const { return x < 0; }
};

static int *count_on_device() {
    static int *count = nullptr;
    if (!count) cudaMalloc(&count, sizeof *count);
    return count;
}

#define BASELINE(name, algorithm) \
    extern "C" int name(void *scratch, size_t *bytes, const float *from, float *to, int len, \
                        cudaStream_t stream) { \
        return algorithm; \
    }

BASELINE(reduce, cub::DeviceReduce::Sum(scratch, *bytes, from, to, len, stream))
BASELINE(scan, cub::DeviceScan::InclusiveSum(scratch, *bytes, from, to, len, stream))
BASELINE(radix, cub::DeviceRadixSort::SortKeys(scratch, *bytes, from, to, len, 0, 32, stream))
BASELINE(merge, cub::DeviceMergeSort::SortKeysCopy(scratch, *bytes, from, to, len, Less(), stream))
BASELINE(compact, cub::DeviceSelect::If(scratch, *bytes, from, to, count_on_device(), len,
                                        IsNegative(), stream))
