// A median filter, with the host code that a C++ program would call. NVRTC cannot compile this.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/sort.h>

#include <vector>

namespace dsp {

enum class Edge { Repeat, Zero };

struct Filter {
    Edge edge;
    int length;
};

__constant__ float gain = 1;

template <class T, int Width> __global__ void median(Filter filter, const T *in, T *out) {
    int own = blockIdx.x * blockDim.x + threadIdx.x;
    if (own >= filter.length) return;
    T window[Width];
    for (int k = 0; k < Width; k++) {
        int at = own + k - Width / 2;
        int inside = min(max(at, 0), filter.length - 1);
        window[k] = at == inside || filter.edge == Edge::Repeat ? in[inside] : T(0);
    }
    thrust::sort(thrust::seq, window, window + Width);
    out[own] = gain * window[Width / 2];
}

std::vector<int> smooth(const std::vector<int> &samples) {
    thrust::device_vector<int> in(samples), out(samples.size());
    Filter filter{Edge::Repeat, int(samples.size())};
    median<int, 3><<<(filter.length + 255) / 256, 256>>>(filter, in.data().get(), out.data().get());
    std::vector<int> result(samples.size());
    thrust::copy(out.begin(), out.end(), result.begin());
    return result;
}

} // namespace dsp
