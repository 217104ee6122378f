// Kernels that have each sign that the readers of PTX and machine code look for.
static __device__ int counter;
extern __shared__ float tile[];

__device__ __noinline__ int *pass(int *pointer) { return pointer + (int)tile[0]; }

__global__ void waits(short *out) {
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm("neg.s16 %0, %0;" : "+h"(*out));
    *out += *pass(&counter);
}

__global__ void synchronises() {
    unsigned high, low;
    asm("mov.u32 %0, %%envreg1; mov.u32 %1, %%envreg2;" : "=r"(high), "=r"(low));
    if (!(high | low)) __trap();
}
