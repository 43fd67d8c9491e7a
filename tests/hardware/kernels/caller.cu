extern "C" __device__ unsigned triple(unsigned value);

extern "C" __global__ void triple_all(unsigned *values) { values[threadIdx.x] = triple(values[threadIdx.x]); }
