#include <stdint.h>

#include "coefficients.cuh"

extern "C" __global__ void evaluate(uint32_t n, const float* x, float* y) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float sum = 0;
  for (float coefficient : coefficients) sum = sum * x[i] + coefficient;
  y[i] = sum;
}
