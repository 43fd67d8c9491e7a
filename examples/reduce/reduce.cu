// nvcc -ptx -arch=sm_75 reduce.cu
constexpr int BLOCK = 256;

// Writes the sum of each block's elements to sums[block]. The block's size is a power of two.
extern "C" __global__ void __launch_bounds__(BLOCK) block_sums(const float* values, size_t n, float* sums) {
    __shared__ float partial[BLOCK];
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    partial[threadIdx.x] = i < n ? values[i] : 0.0f;
    for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}
