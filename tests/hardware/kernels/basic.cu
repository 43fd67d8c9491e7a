#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

__constant__ unsigned factor;
__device__ unsigned total;

extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = INDEX;
    if (i < n) y[i] = a * x[i] + y[i];
}

// Steps a random number generator, slowly enough that work which fails to wait overtakes it.
extern "C" __global__ void churn(unsigned n, unsigned rounds, const unsigned *from, unsigned *to) {
    if (INDEX >= n) return;
    unsigned value = from[INDEX];
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) value = value * 1664525u + 1013904223u;
    to[INDEX] = value;
}

extern "C" __global__ void __launch_bounds__(96) block_size(unsigned n, unsigned *sizes) {
    if (INDEX < n) sizes[INDEX] = blockDim.x;
}

// One block of 256 reverses n words in dynamic shared memory, with 1 KiB of static beside it.
extern "C" __global__ void reverse(unsigned n, unsigned *words) {
    extern __shared__ unsigned staged[];
    __shared__ volatile unsigned first[256];
    first[threadIdx.x] = threadIdx.x;
#pragma unroll 1
    for (unsigned i = threadIdx.x; i < n; i += 256) staged[i] = words[i];
    __syncthreads();
#pragma unroll 1
    for (unsigned i = first[255 - threadIdx.x]; i < n; i += 256) words[i] = staged[n - 1 - i];
}

extern "C" __global__ void add_factor() { atomicAdd(&total, factor); }

// Ends only if all blocks run at once.
extern "C" __global__ void meet(unsigned *arrived, unsigned *seen) {
    if (threadIdx.x != 0) return;
    atomicAdd(arrived, 1);
    while (atomicAdd(arrived, 0) < gridDim.x) {}
    seen[blockIdx.x] = atomicAdd(arrived, 0);
}

// Where `wide` lies among the parameters differs between GPUs.
struct alignas(64) Wide { unsigned words[16]; };
extern "C" __global__ void over_aligned(unsigned char tag, Wide wide, unsigned *out) {
    *out = tag + wide.words[0] + wide.words[15];
}
