// out[i] = in[i + 1] - in[i], for the n - 1 pairs of neighbours in `in`.
extern "C" __global__ void differences(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n - 1) out[i] = in[i + 1] - in[i];
}

// The same with an off-by-one. A GPU rounds allocations up, so there it usually goes unnoticed.
extern "C" __global__ void differences_off_by_one(const float* in, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i + 1] - in[i];
}
