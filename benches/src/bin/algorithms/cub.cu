// CUB's algorithms on floats, behind one C signature.
// With a null `scratch`, a function only sets `*bytes`.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#define BASELINE(name, algorithm) \
    extern "C" int name(void *scratch, size_t *bytes, const float *from, float *to, int len, \
                        cudaStream_t stream) { \
        return algorithm; \
    }

BASELINE(reduce, cub::DeviceReduce::Sum(scratch, *bytes, from, to, len, stream))
BASELINE(scan, cub::DeviceScan::InclusiveSum(scratch, *bytes, from, to, len, stream))
BASELINE(sort, cub::DeviceRadixSort::SortKeys(scratch, *bytes, from, to, len, 0, 32, stream))
