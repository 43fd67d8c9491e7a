// NVRTC declares the functions for `float` and `double`. This adds the constants, the overloads
// for integers and mixed arguments, and the names in `std`.

namespace ptx_build {
// NVRTC has no builtin for these. Written in place, the division would happen at run time.
template <class T> struct special {
  static constexpr T infinity = T(1) / T(0);
  static constexpr T not_a_number = -(T(0) / T(0));
};

// `real` is the type that a number is computed in. Only integers have `promoted`.
template <class T> struct number {};
template <> struct number<float> { typedef float real; };
template <> struct number<double> { typedef double real; };
#define PTX_BUILD_INTEGER(T) \
  template <> struct number<T> { typedef double real, promoted; };
PTX_BUILD_INTEGER(bool)
PTX_BUILD_INTEGER(char)
PTX_BUILD_INTEGER(signed char)
PTX_BUILD_INTEGER(unsigned char)
PTX_BUILD_INTEGER(short)
PTX_BUILD_INTEGER(unsigned short)
PTX_BUILD_INTEGER(int)
PTX_BUILD_INTEGER(unsigned int)
PTX_BUILD_INTEGER(long)
PTX_BUILD_INTEGER(unsigned long)
PTX_BUILD_INTEGER(long long)
PTX_BUILD_INTEGER(unsigned long long)

template <class A, class B>
using common = decltype(typename number<A>::real() + typename number<B>::real());
}

#define INFINITY (+::ptx_build::special<float>::infinity)
#define NAN (+::ptx_build::special<float>::not_a_number)
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.78539816339744830962
#define M_1_PI 0.31830988618379067154
#define M_2_PI 0.63661977236758134308
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

#define PTX_BUILD_EXPORT(NAME) \
  namespace std {              \
  using ::NAME;                \
  using ::NAME##f;             \
  }
#define PTX_BUILD_UNARY(NAME)                                                  \
  template <class T, class Real = typename ptx_build::number<T>::promoted>     \
  __device__ inline auto NAME(T x) -> decltype(NAME(Real())) {                 \
    return NAME(Real(x));                                                      \
  }                                                                            \
  PTX_BUILD_EXPORT(NAME)
#define PTX_BUILD_BINARY(NAME)                                                 \
  template <class A, class B>                                                  \
  __device__ inline ptx_build::common<A, B> NAME(A a, B b) {                   \
    return NAME(ptx_build::common<A, B>(a), ptx_build::common<A, B>(b));       \
  }                                                                            \
  PTX_BUILD_EXPORT(NAME)

PTX_BUILD_UNARY(sin) PTX_BUILD_UNARY(cos) PTX_BUILD_UNARY(tan)
PTX_BUILD_UNARY(asin) PTX_BUILD_UNARY(acos) PTX_BUILD_UNARY(atan)
PTX_BUILD_UNARY(sinh) PTX_BUILD_UNARY(cosh) PTX_BUILD_UNARY(tanh)
PTX_BUILD_UNARY(asinh) PTX_BUILD_UNARY(acosh) PTX_BUILD_UNARY(atanh)
PTX_BUILD_UNARY(exp) PTX_BUILD_UNARY(exp2) PTX_BUILD_UNARY(expm1)
PTX_BUILD_UNARY(log) PTX_BUILD_UNARY(log2) PTX_BUILD_UNARY(log10)
PTX_BUILD_UNARY(log1p) PTX_BUILD_UNARY(logb) PTX_BUILD_UNARY(ilogb)
PTX_BUILD_UNARY(sqrt) PTX_BUILD_UNARY(cbrt) PTX_BUILD_UNARY(fabs)
PTX_BUILD_UNARY(erf) PTX_BUILD_UNARY(erfc) PTX_BUILD_UNARY(lgamma)
PTX_BUILD_UNARY(tgamma) PTX_BUILD_UNARY(ceil) PTX_BUILD_UNARY(floor)
PTX_BUILD_UNARY(trunc) PTX_BUILD_UNARY(round) PTX_BUILD_UNARY(lround)
PTX_BUILD_UNARY(llround) PTX_BUILD_UNARY(rint) PTX_BUILD_UNARY(lrint)
PTX_BUILD_UNARY(llrint) PTX_BUILD_UNARY(nearbyint)

PTX_BUILD_BINARY(atan2) PTX_BUILD_BINARY(copysign) PTX_BUILD_BINARY(fdim)
PTX_BUILD_BINARY(fmax) PTX_BUILD_BINARY(fmin) PTX_BUILD_BINARY(fmod)
PTX_BUILD_BINARY(hypot) PTX_BUILD_BINARY(nextafter) PTX_BUILD_BINARY(pow)
PTX_BUILD_BINARY(remainder)

PTX_BUILD_EXPORT(fma) PTX_BUILD_EXPORT(frexp) PTX_BUILD_EXPORT(ldexp)
PTX_BUILD_EXPORT(modf) PTX_BUILD_EXPORT(nan) PTX_BUILD_EXPORT(remquo)
PTX_BUILD_EXPORT(scalbn) PTX_BUILD_EXPORT(scalbln)

namespace std {
using ::isfinite;
using ::isinf;
using ::isnan;
using ::signbit;
}

#undef PTX_BUILD_BINARY
#undef PTX_BUILD_UNARY
#undef PTX_BUILD_EXPORT
#undef PTX_BUILD_INTEGER
