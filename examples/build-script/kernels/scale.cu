#include <cstdint>

// The build script names the instantiations that it wants.
template <class T, int Factor>
__global__ void scale(std::uint32_t n, T* values) {
  std::uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) values[i] *= Factor;
}
