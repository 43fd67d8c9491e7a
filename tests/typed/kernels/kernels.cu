// Kernels for the tests of the typed surface: nvcc -ptx -arch=sm_75 kernels.cu
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

struct Range { short low; double high; };
struct Span { float* data; size_t length; };
enum class Mode : short { Add, Subtract };

__constant__ float weights[4];
__constant__ Range limits;
__device__ unsigned counter = 3;
__device__ double gain = 1.5;
__device__ int balance = -5;
__managed__ int progress = 42;
namespace stats { __device__ long long lowest = -7; }

extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
    int i = INDEX;
    if (i < n) y[i] += a * x[i];
}

extern "C" __global__ void __launch_bounds__(64) clamp(Range range, double* values) {
    values[INDEX] = fmin(fmax(values[INDEX], (double)range.low), range.high);
}

extern "C" __global__ void integers(bool flag, int8_t a, uint16_t b, int32_t c, int64_t d, int64_t* out) {
    out[0] = flag; out[1] = a; out[2] = b; out[3] = c; out[4] = (double)d / 3;
}

extern "C" __global__ void add_bias(const float* bias, float* values, int* flag) {
    values[INDEX] += bias ? bias[INDEX] : 100.0f;
    if (flag) *flag = 1;
}

// Nothing shows whether `word` is an integer or a pointer.
extern "C" __global__ void is_set(const void* word, int* out) { *out = word != nullptr; }

// `values` escapes, so data flow neither finds the store nor rules it out.
extern "C" __global__ void poke(float* values, float** slot) {
    *(float* volatile*)slot = values;
    **(float* volatile*)slot = 2 * values[1];
}

extern "C" __global__ void negate(Span to, Span from) {
    if (INDEX < to.length && INDEX < from.length) to.data[INDEX] = -from.data[INDEX];
}

extern "C" __global__ void step(Mode mode, int* values) { values[INDEX] += mode == Mode::Add ? 1 : -1; }

extern "C" __global__ void widen(const __half* from, __nv_bfloat16 offset, float* to) {
    to[INDEX] = __half2float(from[INDEX]) + __bfloat162float(offset);
}

extern "C" __global__ void use_globals(double* out) {
    out[INDEX] = weights[INDEX] * gain + limits.low + limits.high + balance + stats::lowest;
    atomicAdd(&counter, 1);
    progress = 43;
}

// Data flow sees floats, and the source says otherwise.
extern "C" __global__ void double_bits(const int* bits, float* out) { out[INDEX] = 2 * __int_as_float(bits[INDEX]); }

__global__ void fill(size_t n, long value, const bool* mask, long* out) {
    if (INDEX < n && mask[INDEX]) out[INDEX] = value;
}

template <class T, int N> __global__ void scale(T* values, T by) { values[INDEX] *= by * (T)N; }
template __global__ void scale<float, 4>(float*, float);
template __global__ void scale<double, 4>(double*, double);
template __global__ void scale<unsigned, 4>(unsigned*, unsigned);

__global__ void narrow(const float* from, __half* to) { to[INDEX] = __float2half(from[INDEX]); }
