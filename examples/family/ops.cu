// nvcc -ptx -arch=sm_75 ops.cu
#include <cuda_bf16.h>
#include <stdint.h>

#define EACH_INDEX(i, n) size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; if (i < n)

#define AFFINE(NAME, T) \
    extern "C" __global__ void affine_##NAME(size_t n, const T* from, T* to, T mul, T add) { \
        EACH_INDEX(i, n) to[i] = from[i] * mul + add; \
    }
AFFINE(f32, float)
AFFINE(f64, double)
AFFINE(i32, int32_t)
#if __CUDA_ARCH__ >= 800
AFFINE(bf16, __nv_bfloat16)
#endif

#define CAST(NAME, S, D) \
    extern "C" __global__ void cast_##NAME(size_t n, const S* from, D* to) { \
        EACH_INDEX(i, n) to[i] = (D)from[i]; \
    }
CAST(f32_u8, float, uint8_t)
CAST(f64_u8, double, uint8_t)
CAST(i32_u8, int32_t, uint8_t)
CAST(u8_f32, uint8_t, float)
