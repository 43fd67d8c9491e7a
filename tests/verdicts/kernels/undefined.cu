// Uses of undefined values, and right twins that read as much unwritten memory where they can.
#include "common.h"

// fmaxf swallows the NaN that unwritten memory holds.
TWINS(unset_maximum) {
  __shared__ float s[64];
  if (T < 40) s[T] = a[T];
  for (int step = 32; step; step /= 2) {
    __syncthreads();
    if (T < step && (faulty || T + step < 40)) s[T] = fmaxf(s[T], s[T + step]);
  }
  if (T == 0) b[0] = s[0];
}

// In the right twin, lanes 4 to 7 also read absent lanes, but lane 0 does not depend on them.
TWINS(partial_shuffle) {
  if (T >= 8) return;
  int sum = a[T];
#pragma unroll 1
  for (int step = faulty ? 16 : 4; step; step /= 2) sum += __shfl_down_sync(0xff, sum, step);
  if (T == 0) b[0] = sum;
}

TWINS(unset_counter) {
  __shared__ int count;
  if (!faulty && T == 0) count = 0;
  __syncthreads();
  atomicAdd(&count, a[T]);
  __syncthreads();
  if (T == 0) atomicAdd(b, count);
}

// Cooperative groups set up their barriers in this way.
TWINS(bits_cleared) {
  __shared__ unsigned flags;
  if (T < 8 - faulty) atomicAnd(&flags, ~(1 << T));
  __syncthreads();
  b[T] = (flags & a[255]) + 5;
}

// Only the last element is missing, and it is copied as it is.
TWINS(last_element) {
  __shared__ int s[64];
  if (T < 64 - faulty) s[T] = a[T];
  __syncthreads();
  b[T] = s[63 - T];
}

// The shift leaves the lowest bit defined.
TWINS(doubled) {
  __shared__ int s[64];
  if (T < 64 - faulty) s[T] = a[T];
  __syncthreads();
  b[T] = 2 * s[63 - T];
}

TWINS(widened_byte) {
  __shared__ unsigned char s[64];
  if (T < 64 - faulty) s[T] = a[T];
  __syncthreads();
  b[T] = s[63 - T];
}

TWINS(flags_merged) {
  __shared__ int s[2];
  if (T < 2 - faulty) s[T] = 0;
  __syncthreads();
  if (T == 0) b[0] = s[a[1]] | a[6];
}

TWINS(search) {
  __shared__ int s[64];
  if (T < 40) s[T] = a[T];
  __syncthreads();
  if ((T < 40 + faulty) & (s[T] == a[7])) b[0] = T;
}

TWINS(gather) {
  __shared__ int s[32];
  if (T >= faulty) s[T] = a[31 - T];
  __syncthreads();
  b[T] = a[s[T] & 31];
}

TWINS(selected_away) {
  __shared__ int s[64];
  if (T < 40) s[T] = a[T];
  __syncthreads();
  int value = ((volatile int*)s)[63 - T] * a[3] + 1;
  b[T] = T >= 24 - faulty ? value : 5;
}

TWINS(masked_off) {
  __shared__ __align__(4) unsigned char s[4];
  if (T < 2) s[T] = a[T + 1];
  __syncthreads();
  if (T == 0) b[0] = (*(volatile unsigned*)s & ((1 << a[16 + faulty]) - 1)) + 1;
}

TWINS(times_zero) {
  __shared__ int s[64];
  if (T < 32) s[T] = a[T];
  __syncthreads();
  b[T] = s[T] * a[T < 32 + faulty] + 1;
}

TWINS(ballot) {
  __shared__ int s[32];
  if (T < 20) s[T] = a[T];
  __syncthreads();
  unsigned votes = __ballot_sync(ALL, s[T] > 9);
  if (T == 0) b[0] = __popc(votes & ((1 << a[20 + faulty]) - 1));
}

TWINS(local_histogram) {
  int bins[40];
#pragma unroll 1
  for (int i = 0; i < a[40 - faulty]; i++) bins[i] = 0;
  bins[a[T + 8]] += 3;
  b[T] = bins[a[T + 8]];
}

TWINS(heap) {
  int* block = (int*)malloc(4 * sizeof(int));
  for (int i = 0; i < 4 - faulty; i++) block[a[i]] = i;
  b[T] = block[0] + block[3];
  free(block);
}

// Each block has its own shared memory, even if the one before has set it.
TWINS(only_first_block) {
  __shared__ int s[32];
  if (!faulty || B == 0) s[T] = a[T];
  __syncthreads();
  b[I] = s[31 - T];
}

// The math library and the division branch on the unwritten edge of the tile too.
TWINS(edge_of_a_tile) {
  __shared__ float s[64];
  if (T < 40) s[T] = a[T];
  __syncthreads();
  s[T] = sinf(s[T]) + (long long)s[T] / a[3] + 5;
  __syncthreads();
  if (T < 40 + faulty) b[T] = s[T];
}

// For doubles, these call helpers in an arm, and look up coefficients in a table.
TWINS(edge_in_doubles) {
  __shared__ double s[64];
  if (T < 40) s[T] = a[T];
  __syncthreads();
  s[T] = sin(s[T]) + cospi(s[T]) + (s[T] == 0 ? 4 : pow(s[T], 2.5));
  __syncthreads();
  if (T < 40 + faulty) b[T] = s[T];
}

static __device__ __noinline__ void count(int* total) { atomicAdd(total, 1); }

// A branch whose arm calls something that does more than compute is no selection.
TWINS(counted_by_a_call) {
  __shared__ int s[32];
  if (T < 32 - faulty) s[T] = a[T];
  __syncthreads();
  if (s[T] < 6) count(b);
}

// The last vector has two elements past the end of the data.
TWINS(tail_of_a_vector) {
  __shared__ alignas(16) int s[128];
  for (int i = T; i < (faulty ? 102 : 104); i += THREADS) s[i] = i < 102 ? a[i + 3] : 0;
  __syncthreads();
  if (4 * T < 102) ((int4*)b)[T] = ((int4*)s)[T];
}

TWINS(half_of_a_pair) {
  __shared__ int s[64];
  if (T < 64 - 4 * faulty) s[T] = a[T];
  __syncthreads();
  ((int2*)b)[T] = make_int2(a[T + 2], s[63 - T]);
}

TWINS(half_of_every_pair) {
  __shared__ int s[64];
  if (a[T] >= 64 * faulty) s[T] = a[T];
  __syncthreads();
  ((int2*)b)[T] = make_int2(a[T + 2], s[63 - T]);
}

// The upper lanes compare what they have read from absent ones.
TWINS(index_of_maximum) {
  if (T >= 8) return;
  int value = a[T] * 5 % 8, index = T;
#pragma unroll 1
  for (int step = faulty ? 8 : 4; step; step /= 2) {
    int other = __shfl_down_sync(0xff, value, step), place = __shfl_down_sync(0xff, index, step);
    if (other > value || other == value && place < index) value = other, index = place;
  }
  if (T == 0) b[0] = index;
}

// A branch whose arm loads is no selection.
TWINS(optional_index) {
  __shared__ int s[32];
  if (T >= faulty) s[T] = a[31 - T];
  __syncthreads();
  b[T] = s[T] ? a[s[T]] : 0;
}

// Nor is one whose arm changes a local array.
TWINS(nearest) {
  int distances[8], indices[8];
#pragma unroll 1
  for (int i = 0; i < a[8]; i++) indices[i] = 0;
#pragma unroll 1
  for (int i = 0; i < a[8 - faulty]; i++) distances[i] = 99;
#pragma unroll 1
  for (int i = 0; i < a[16]; i++) {
    if (int slot = a[i] % 8; 20 - i < distances[slot]) distances[slot] = 20 - i, indices[slot] = i;
  }
  b[T] = indices[a[7]];
}

// No struct has it, so it is no union's payload.
TWINS(forgotten_field) {
  struct Pair { int key, value; };
  __shared__ Pair s[32];
  s[T].key = a[T];
  if (!faulty) s[T].value = 1;
  __syncthreads();
  ((Pair*)b)[T] = s[31 - T];
}

// Its holes repeat as padding does, but an array of `int` has none.
TWINS(last_column) {
  __shared__ int s[64];
  if (T % 4 < 4 - faulty) s[T] = a[T] + 1;
  __syncthreads();
  b[T] = s[T ^ 4];
}

static __device__ __noinline__ int2 swap_and_add(int x, int y) { return {y + 1, x + 1}; }

TWINS(through_a_call) {
  __shared__ int s[2];
  if (T == 0) s[0] = a[4];
  __syncthreads();
  int2 pair = swap_and_add(s[a[0]], s[a[1]]);
  b[T] = faulty ? pair.x : pair.y;
}
