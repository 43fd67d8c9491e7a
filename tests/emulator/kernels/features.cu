// Right kernels, all with one signature.
#include <cuda_fp16.h>
#include <stdio.h>

#define KERNEL(name) extern "C" __global__ void name(unsigned* data, int n)
#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
#define LANE (threadIdx.x % 32)
#define ALL 0xffffffffu

KERNEL(indices) {
  unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  unsigned* out = data + 4 * (block * blockDim.x * blockDim.y * blockDim.z + thread);
  out[0] = threadIdx.x | threadIdx.y << 8 | threadIdx.z << 16;
  out[1] = blockIdx.x | blockIdx.y << 8 | blockIdx.z << 16 | gridDim.z << 24;
  asm("mov.u32 %0, %%laneid;" : "=r"(out[2]));
  asm("mov.u32 %0, %%lanemask_lt;" : "=r"(out[3]));
}

KERNEL(collatz) {
  unsigned steps = 0;
  for (unsigned x = THREAD + 1; x != 1; steps++) x = x % 2 ? 3 * x + 1 : x / 2;
  data[2 * THREAD] = steps;
  data[2 * THREAD + 1] = __ballot_sync(ALL, steps % 2);
}

KERNEL(reconverge) {
  if (LANE % 3 == 0) data[THREAD] = __activemask();
  data[64 + THREAD] = __activemask();
}

KERNEL(shuffles) {
  unsigned value = 1000 + THREAD, *out = data + 4 * THREAD;
  out[0] = __shfl_sync(ALL, value, 5 * LANE + 3, n);
  out[1] = __shfl_up_sync(ALL, value, 3, n);
  out[2] = __shfl_down_sync(ALL, value, 3, n);
  out[3] = __shfl_xor_sync(ALL, value, 5, n);
}

// From Volta on, the two sides of a branch can meet at different instructions.
KERNEL(shuffle_across_branches) {
  if (LANE % 2) data[THREAD] = 3 * __shfl_xor_sync(ALL, THREAD * n, 1);
  else data[THREAD] = __shfl_xor_sync(ALL, THREAD + 100, 3) ^ 1;
}

KERNEL(votes) {
  if (LANE >= n) return;
  unsigned *out = data + 8 * THREAD, half = LANE < 16 ? 0xffffu : 0xffff0000u;
  int all_equal;
  out[0] = __all_sync(ALL, LANE < n) | __any_sync(half, LANE == 17) << 1 | __uni_sync(half, LANE < 18) << 2;
  out[1] = __ballot_sync(ALL, LANE % 3 == 0);
  out[2] = __match_any_sync(ALL, LANE % 5);
  out[3] = __match_any_sync(ALL, (unsigned long long)(LANE % 2) << 40);
  out[4] = __match_all_sync(half, LANE / 18, &all_equal) + all_equal;
  out[5] = __reduce_add_sync(half, LANE);
  out[6] = __reduce_min_sync(ALL, 3 - (int)LANE);
  out[7] = __reduce_max_sync(ALL, 3u - LANE) ^ __reduce_or_sync(half, 1u << LANE);
}

KERNEL(block_votes) {
  if (threadIdx.x >= n) return;
  unsigned* out = data + 3 * THREAD;
  out[0] = __syncthreads_count(threadIdx.x % 3 == 0);
  out[1] = !!__syncthreads_and(threadIdx.x < n) | !!__syncthreads_and(threadIdx.x != 40) << 1;
  out[2] = !!__syncthreads_or(threadIdx.x == 40) | !!__syncthreads_or(threadIdx.x >= n) << 1;
}

KERNEL(atomics) {
  unsigned t = THREAD;
  atomicAdd(data + 0, t);
  atomicSub(data + 1, t);
  atomicMin((int*)data + 2, 5 - (int)t);
  atomicMax(data + 3, 5 - t);
  atomicOr(data + 4, 1u << t % 20);
  atomicXor(data + 5, t * t);
  atomicInc(data + 6, 6);
  atomicDec(data + 7, 6);
  atomicAdd((unsigned long long*)(data + 8), 0x80000000ull);
  atomicAdd((double*)(data + 10), 0.25);
  atomicAdd((float*)data + 12, 0.5f);
  atomicAdd((__half2*)data + 13, __floats2half2_rn(1, 2));
  atomicAdd(data + 15, atomicExch(data + 14, t + 1));
  for (unsigned seen = 0, old; (old = atomicCAS(data + 16, seen, seen + 3)) != seen;) seen = old;
}

// The ISA flushes subnormal numbers in global memory, but not in shared memory.
KERNEL(subnormal_atomics) {
  __shared__ float sum;
  sum = 0;
  atomicAdd(&sum, __int_as_float(n));
  atomicAdd((float*)data, __int_as_float(n));
  data[1] = __float_as_uint(sum);
}

// Warps finish from the last to the first, against the order in which they are started.
KERNEL(warps_wait) {
  __shared__ volatile int turn;
  __shared__ unsigned digits;
  int warp = threadIdx.x / 32;
  if (threadIdx.x == 0) turn = blockDim.x / 32 - 1, digits = 0;
  __syncthreads();
  if (LANE != 0) return;
  while (turn != warp) {}
  __threadfence_block();
  data[0] = digits = digits * 10 + warp + 1;
  __threadfence_block();
  turn = warp - 1;
}

KERNEL(lanes_take_lock) {
  __shared__ int lock;
  __shared__ unsigned sum;
  if (threadIdx.x == 0) lock = 0, sum = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) {}
  __threadfence_block();
  sum += threadIdx.x;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  if (threadIdx.x == 0) data[blockIdx.x] = sum;
}

KERNEL(blocks_wait) {
  volatile unsigned* cells = data;
  if (blockIdx.x + 1 < gridDim.x) while (cells[blockIdx.x + 1] == 0) __nanosleep(20);
  cells[blockIdx.x] = cells[blockIdx.x + 1] + n;
}

static __device__ __noinline__ unsigned fibonacci(unsigned k) {
  return k < 2 ? k : fibonacci(k - 1) + fibonacci(k - 2);
}
static __device__ __noinline__ void weigh(const unsigned* outer, unsigned depth, unsigned* total) {
  unsigned own[4] = {depth, outer[depth % 4] + 1, 2 * depth, outer[1] + depth};
  if (depth > 0) weigh(own, depth - 1, total);
  *total = *total * 3 + own[(depth + 1) % 4];
}
KERNEL(recursion) {
  unsigned start[4] = {1, 2, 3, 4}, total = 0;
  weigh(start, THREAD % 7, &total);
  data[2 * THREAD] = fibonacci(THREAD % 11);
  data[2 * THREAD + 1] = total;
}

struct Shape { __device__ virtual unsigned area() const = 0; };
struct Square : Shape {
  unsigned side;
  __device__ Square(unsigned side) : side(side) {}
  __device__ unsigned area() const override { return side * side; }
};
struct Strip : Shape {
  unsigned length;
  __device__ Strip(unsigned length) : length(length) {}
  __device__ unsigned area() const override { return 2 * length; }
};
static __device__ __noinline__ unsigned measure(const Shape& shape) { return shape.area(); }
KERNEL(virtual_calls) {
  Square square(THREAD);
  Strip strip(THREAD);
  data[THREAD] = measure(THREAD % 3 ? (const Shape&)square : strip);
}

struct Mixed { signed char tag; short counts[5]; double weight; };
static __device__ __noinline__ Mixed bump(Mixed mixed, int index) {
  mixed.counts[index] += mixed.tag;
  mixed.weight *= 2;
  return mixed;
}
KERNEL(struct_by_value) {
  Mixed before = {(signed char)-n, {10, 20, 30, 40, 50}, THREAD + 0.5};
  Mixed after = bump(before, THREAD % 5);
  data[THREAD] = after.counts[THREAD % 5] + 100 * before.counts[THREAD % 5] + 10000 * (int)after.weight;
}

static __device__ __noinline__ unsigned block_sum(unsigned value) {
  __shared__ unsigned parts[64];
  parts[threadIdx.x] = value;
  __syncthreads();
  unsigned sum = 0;
  for (int i = 0; i < 64; i++) sum += parts[i];
  __syncthreads();
  return sum;
}
KERNEL(barrier_in_callee) { data[THREAD] = block_sum(THREAD) + block_sum(n); }

__constant__ unsigned in_constant = 400;
static __device__ __noinline__ unsigned probe(const unsigned* pointer) {
  return *pointer + __isGlobal(pointer) + 2 * __isShared(pointer) + 4 * __isLocal(pointer) + 8 * __isConstant(pointer);
}
KERNEL(generic_addresses) {
  __shared__ unsigned in_shared[32];
  unsigned in_local = 300 + 1000 * THREAD;
  data[THREAD] = 100;
  in_shared[THREAD] = 200;
  const unsigned* pointers[4] = {data + THREAD, in_shared + THREAD, &in_local, &in_constant};
  data[THREAD] = probe(pointers[THREAD % 4]);
}

KERNEL(stack_allocation) {
  unsigned count = THREAD + 1, sum = 0;
  volatile unsigned* own = (unsigned*)alloca(4 * count);
  for (unsigned i = 0; i < count; i++) own[i] = i * n;
  for (unsigned i = 0; i < count; i++) sum += own[i];
  data[THREAD] = sum;
}

KERNEL(print_formats) {
  printf("%d|%5u|%-5x|%05lld|%+.2f|%e|%g|%c|%.3s|%6s|%hd|%%\n", -n, n, 255, -42ll, 1.005, 1234.5, 1e-5, 'A', "abcdef", "xy", (short)-2);
  data[0] = printf("%*d|%llu|%#o|%s|%q\n", 4, n, 1ull << 63, 8, (const char*)0);
}

KERNEL(print_threads) {
  for (int i = 0; i < n; i++) printf("block %d thread %d\n", blockIdx.x, threadIdx.x);
}
