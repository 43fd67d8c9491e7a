// nvcc -ptx -arch=sm_75 filter.cu
__constant__ float taps[5];
__device__ unsigned clipped;

// `signal` has four more elements than `filtered`.
extern "C" __global__ void convolve(const float* signal, float* filtered, unsigned n, float limit) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float sum = 0;
    for (int k = 0; k < 5; ++k) sum += taps[k] * signal[i + k];
    if (sum > limit) atomicAdd(&clipped, 1);
    filtered[i] = fminf(sum, limit);
}
