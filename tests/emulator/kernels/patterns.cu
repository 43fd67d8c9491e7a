// Right kernels whose threads wait for each other in ways that could pass for a race or a hang.

#define KERNEL(name) extern "C" __global__ void name(unsigned* data, int n)

constexpr unsigned ALL_LANES = 0xffffffff;

// In the next three, every block but the last waits until the one after it has set its flag.
__device__ bool is_last_block() { return blockIdx.x == gridDim.x - 1; }

KERNEL(wait_with_barrier) {
    volatile unsigned* flags = data;
    while (!__syncthreads_or(is_last_block() || flags[blockIdx.x + 1])) {}
    flags[blockIdx.x] = 1;
}

KERNEL(wait_with_fence) {
    while (!is_last_block() && !data[blockIdx.x + 1]) __threadfence();
    data[blockIdx.x] = 1;
}

KERNEL(wait_past_the_cache) {
    while (!is_last_block() && !__ldcv(&data[blockIdx.x + 1])) {}
    data[blockIdx.x] = 1;
}

// No block waits for another, however many atomics it runs.
KERNEL(count_in_global) {
    for (int i = 0; i < n; i++) atomicAdd(&data[i % 2], 1);
}

KERNEL(count_in_shared) {
    __shared__ unsigned next;
    if (threadIdx.x == 0) next = 0;
    __syncthreads();
    unsigned taken = 0;
    while (atomicAdd(&next, 1) < n * blockDim.x) taken++;
    atomicAdd(data, taken);
}

KERNEL(locked_sum) {
    __shared__ unsigned lock, sum;
    if (threadIdx.x == 0) lock = sum = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1)) {}
    __threadfence_block();
    sum += data[threadIdx.x];
    __threadfence_block();
    atomicExch(&lock, 0);
    __syncthreads();
    data[threadIdx.x] = sum;
}

KERNEL(bitonic_sort) {
    extern __shared__ unsigned short keys[];
    unsigned own = threadIdx.x;
    keys[own] = data[own];
    for (unsigned run = 2; run <= blockDim.x; run *= 2) {
        for (unsigned step = run / 2; step > 0; step /= 2) {
            if (step >= 16 || step == run / 2) __syncthreads(); else __syncwarp();
            unsigned other = own ^ step;
            if (other > own && (keys[own] > keys[other]) == !(own & run)) {
                unsigned short key = keys[own];
                keys[own] = keys[other];
                keys[other] = key;
            }
        }
    }
    __syncthreads();
    data[own] = keys[own];
}

// The first warp hands `n` rounds of values to the second, through named barriers.
KERNEL(pipeline) {
    __shared__ unsigned slots[32];
    unsigned lane = threadIdx.x % 32, sum = 0;
    for (int round = 0; round < n; round++) {
        if (threadIdx.x < 32) {
            slots[lane] = round * lane;
            asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 64;" ::: "memory");
            sum += slots[31 - lane];
            asm volatile("bar.arrive 2, 64;" ::: "memory");
        }
    }
    if (threadIdx.x >= 32) data[lane] = sum;
}

// Lanes with the same key choose a leader, which counts them.
KERNEL(count_keys) {
    unsigned key = threadIdx.x * threadIdx.x % 7;
    unsigned members = __ballot_sync(ALL_LANES, threadIdx.x < n);
    if (threadIdx.x >= n) return;
    unsigned peers = __match_any_sync(members, key);
    if (threadIdx.x % 32 == __ffs(peers) - 1) atomicAdd(&data[key], __popc(peers));
}

// The programming guide's way to make any operation atomic: the first read is only a guess.
KERNEL(swapped_product) {
    __shared__ unsigned product;
    if (threadIdx.x == 0) product = 1;
    __syncthreads();
    unsigned seen = product, guess;
    do {
        guess = seen;
        seen = atomicCAS(&product, guess, guess * (data[threadIdx.x] | 1));
    } while (seen != guess);
    __syncthreads();
    data[threadIdx.x] = product;
}
