static __device__ unsigned rank() {
    unsigned rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
}

extern "C" __global__ void ranks(unsigned *out) { out[blockIdx.x] = rank(); }

extern "C" __global__ void __cluster_dims__(2) ranks_in_pairs(unsigned *out) { out[blockIdx.x] = rank(); }
