// `volatile` data needs ordering as other data does, and a flag or a swap orders only if it is tested.
#include "common.h"

TWINS(volatile_sum) {
  __shared__ volatile int s[128];
  s[T] = a[T];
  __syncthreads();
  for (int step = 64; step; step /= 2) {
    if (T < step) s[T] += s[T + step];
    if (!faulty && step > 32) __syncthreads();
  }
  if (T == 0) b[0] = s[0];
}

TWINS(volatile_counter) {
  if (T == 0) *(volatile int*)(faulty ? b : b + B) += a[B + 5];
}

// The programming guide's reduction, whose results are `volatile`.
TWINS(volatile_results) {
  __shared__ bool is_last;
  volatile int* results = b + 2;
  if (T == 0) {
    results[B] = a[B + 1];
    if (!faulty) __threadfence();
    is_last = atomicInc((unsigned*)b + 1, BLOCKS) == BLOCKS - 1;
  }
  __syncthreads();
  if (is_last && T < BLOCKS) atomicAdd(b, results[T]);
}

// Comparing the results does not make them flags.
TWINS(volatile_maximum) {
  volatile float* results = (float*)b + 2;
  results[B] = a[B + 1];
  if (!faulty) __threadfence();
  if (atomicAdd(b + 1, 1) != 3) return;
  float largest = 0;
  int place = 0;
  for (int i = 0; i < 4; i++) {
    float result = results[i];
    if (result > largest) largest = result, place = i;
  }
  b[0] = largest + place;
}

// Shared memory needs no fence between `volatile` accesses. But the flag must be cleared first.
TWINS(mailbox) {
  __shared__ volatile int data, ready;
  if (T == 0) ready = 0;
  if (!faulty) __syncthreads();
  if (T == 40) data = a[9], ready = 1;
  while (T == 0 && !ready) {}
  if (T == 0) b[0] = data;
}

TWINS(flag_not_awaited) {
  volatile int* ready = b + 2;
  if (B == 0) {
    b[1] = a[6];
    __threadfence();
    *ready = 1;
  } else {
    while (!*ready && !faulty) {}
    b[0] = b[1];
  }
}

TWINS(swap_not_retried) {
  int seen = b[0], guess;
  do {
    guess = seen;
    seen = atomicCAS(b, guess, guess + a[I]);
  } while (!faulty && seen != guess);
}

// As in sparse products, each warp's upper lanes read the next warp's row, and their sums are dropped.
KERNEL(rows_without_guards) {
  __shared__ volatile int s[128 + 16];
  int sum = s[T] = a[T];
  for (int step = 16; step; step /= 2) s[T] = sum += s[T + step];
  if (T % 32 == 0) atomicAdd(b, sum);
}

// Each warp's lower lanes read the row before, and drop the value.
KERNEL(scan_of_rows) {
  __shared__ volatile int s[16 + 128];
  int sum = s[16 + T] = a[T];
  for (int step = 1; step < 32; step *= 2) {
    int before = s[16 + T - step];
    if (T % 32 >= step) s[16 + T] = sum += before;
  }
  if (T % 32 == 31) atomicAdd(b, sum);
}

// One thread reads the flag for its block.
KERNEL(search_until_found) {
  __shared__ int found;
  volatile int* place = b;
  for (int i = I; i < 4096; i += BLOCKS * THREADS) {
    if (T == 0) found = *place;
    __syncthreads();
    if (found) return;
    if (a[i] == 700) *place = i;
    __syncthreads();
  }
}

// The reader has its value before it says so, and needs no fence.
KERNEL(acknowledged) {
  volatile int *data = b + 1, *flag = b + 2;
  if (B == 0) {
    *data = a[3];
    __threadfence();
    *flag = 1;
    while (*flag != 2) {}
    *data = a[4];
  } else {
    while (*flag != 1) {}
    b[0] = *data;
    *flag = 2;
  }
}

KERNEL(first_claim_wins) {
  if (b[I % 8] == 0) atomicCAS(b + I % 8, 0, a[I] % 8 + 1);
}
