// Block-wide algorithms of CUB and cooperative groups, which use shared memory as tightly as is legal.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

namespace groups = cooperative_groups;

extern "C" __global__ void sort(unsigned* data, int) {
  using Sort = cub::BlockRadixSort<unsigned, 128, 2>;
  __shared__ Sort::TempStorage storage;
  unsigned keys[2] = {data[2 * threadIdx.x], data[2 * threadIdx.x + 1]};
  Sort(storage).Sort(keys);
  data[2 * threadIdx.x] = keys[0];
  data[2 * threadIdx.x + 1] = keys[1];
}

extern "C" __global__ void scan(unsigned* data, int) {
  using Scan = cub::BlockScan<unsigned, 256>;
  __shared__ Scan::TempStorage storage;
  Scan(storage).InclusiveSum(data[threadIdx.x], data[threadIdx.x]);
}

extern "C" __global__ void sum(unsigned* data, int) {
  using Reduce = cub::BlockReduce<unsigned, 256, cub::BLOCK_REDUCE_RAKING>;
  __shared__ Reduce::TempStorage storage;
  unsigned total = Reduce(storage).Sum(data[threadIdx.x]);
  if (threadIdx.x == 0) data[0] = total;
}

extern "C" __global__ void tile_maxima(unsigned* data, int) {
  auto tile = groups::tiled_partition<16>(groups::this_thread_block());
  data[threadIdx.x] = groups::reduce(tile, data[threadIdx.x], groups::greater<unsigned>());
}

// A tile wider than a warp meets in the shared memory that the driver reserves.
extern "C" __global__ void wide_tile_sums(unsigned* data, int) {
  auto tile = groups::tiled_partition<64>(groups::this_thread_block());
  data[threadIdx.x] = groups::reduce(tile, data[threadIdx.x], groups::plus<unsigned>());
}
