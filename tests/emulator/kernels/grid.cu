#include <cooperative_groups.h>

// Each round, every thread takes the value of its peer in the next block.
extern "C" __global__ void rotate(unsigned* data, int rounds) {
  auto grid = cooperative_groups::this_grid();
  for (int round = 0; round < rounds; round++) {
    unsigned value = data[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
    data[grid.thread_rank()] = value;
    grid.sync();
  }
}
