// Compiles under nvcc too, whose standard headers are the host's. Both must give the same data.

#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>

template <class T> constexpr __host__ __device__ int shape(T) {
  return sizeof(T) * 100 + (T(-1) < T(1)) * 10 + (T(0.5) != T(0));
}

#define TYPE(T) __device__ int shape_of_##T = shape(T()) + shape(std::T());
#define INTEGER(NAME) \
  __device__ unsigned long long value_of_##NAME = (unsigned long long)NAME; \
  __device__ int shape_of_##NAME = shape(NAME);
#define REAL(NAME) \
  __device__ double value_of_##NAME = NAME; \
  __device__ int shape_of_##NAME = shape(NAME);
#define LITERAL(NAME) __device__ int shape_of_##NAME = shape(NAME(1));
#define CALL(NAME, EXPRESSION) __device__ int shape_of_##NAME = shape(decltype(EXPRESSION)());

TYPE(int8_t) TYPE(uint8_t) TYPE(int16_t) TYPE(uint16_t) TYPE(int32_t) TYPE(uint32_t)
TYPE(int64_t) TYPE(uint64_t) TYPE(int_least8_t) TYPE(uint_least8_t) TYPE(int_least16_t)
TYPE(uint_least16_t) TYPE(int_least32_t) TYPE(uint_least32_t) TYPE(int_least64_t)
TYPE(uint_least64_t) TYPE(intptr_t) TYPE(uintptr_t) TYPE(intmax_t) TYPE(uintmax_t) TYPE(size_t)
TYPE(ptrdiff_t)

INTEGER(CHAR_BIT) INTEGER(SCHAR_MIN) INTEGER(SCHAR_MAX) INTEGER(UCHAR_MAX) INTEGER(CHAR_MIN)
INTEGER(CHAR_MAX) INTEGER(SHRT_MIN) INTEGER(SHRT_MAX) INTEGER(USHRT_MAX) INTEGER(INT_MIN)
INTEGER(INT_MAX) INTEGER(UINT_MAX) INTEGER(LONG_MIN) INTEGER(LONG_MAX)
INTEGER(ULONG_MAX) INTEGER(LLONG_MIN) INTEGER(LLONG_MAX) INTEGER(ULLONG_MAX) INTEGER(INT8_MIN)
INTEGER(INT8_MAX) INTEGER(UINT8_MAX) INTEGER(INT16_MIN) INTEGER(INT16_MAX) INTEGER(UINT16_MAX)
INTEGER(INT32_MIN) INTEGER(INT32_MAX) INTEGER(UINT32_MAX) INTEGER(INT64_MIN) INTEGER(INT64_MAX)
INTEGER(UINT64_MAX) INTEGER(INTPTR_MIN) INTEGER(INTPTR_MAX) INTEGER(UINTPTR_MAX)
INTEGER(INTMAX_MIN) INTEGER(INTMAX_MAX) INTEGER(UINTMAX_MAX) INTEGER(PTRDIFF_MIN)
INTEGER(PTRDIFF_MAX) INTEGER(SIZE_MAX) INTEGER(FLT_RADIX) INTEGER(FLT_MANT_DIG) INTEGER(FLT_DIG)
INTEGER(FLT_MIN_EXP) INTEGER(FLT_MAX_EXP) INTEGER(FLT_MIN_10_EXP) INTEGER(FLT_MAX_10_EXP)
INTEGER(DBL_MANT_DIG) INTEGER(DBL_DIG) INTEGER(DBL_MIN_EXP) INTEGER(DBL_MAX_EXP)
INTEGER(DBL_MIN_10_EXP) INTEGER(DBL_MAX_10_EXP)

REAL(FLT_EPSILON) REAL(FLT_TRUE_MIN) REAL(FLT_MIN) REAL(FLT_MAX) REAL(DBL_EPSILON)
REAL(DBL_TRUE_MIN) REAL(DBL_MIN) REAL(DBL_MAX) REAL(INFINITY) REAL(HUGE_VALF) REAL(HUGE_VAL)
REAL(M_E) REAL(M_LOG2E) REAL(M_LOG10E) REAL(M_LN2) REAL(M_LN10) REAL(M_PI) REAL(M_PI_2)
REAL(M_PI_4) REAL(M_1_PI) REAL(M_2_PI) REAL(M_2_SQRTPI) REAL(M_SQRT2) REAL(M_SQRT1_2)

LITERAL(INT8_C) LITERAL(UINT8_C) LITERAL(INT16_C) LITERAL(UINT16_C) LITERAL(INT32_C)
LITERAL(UINT32_C) LITERAL(INT64_C) LITERAL(UINT64_C) LITERAL(INTMAX_C) LITERAL(UINTMAX_C)

CALL(root_of_float, std::sqrt(2.0f))
CALL(root_of_integer, std::sqrt(2))
CALL(rounded_integer, std::lround(2))
CALL(absolute_integer, std::abs(2))
CALL(absolute_float, std::abs(2.0f))
CALL(power_of_floats, std::pow(2.0f, 2.0f))
CALL(mixed_power, std::pow(2.0f, 2.0))
CALL(power_of_integers, std::pow(2, 2))
CALL(mixed_maximum, std::fmax(2.0f, 0))
CALL(nan, NAN)

struct Pair { char first; double second; };
__device__ int value_of_offset = offsetof(Pair, second);
