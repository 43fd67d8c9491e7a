// What the device has of <stddef.h>, <stdio.h>, <stdlib.h>, <string.h> and <assert.h>. NVRTC
// declares nearly all of it, but outside `std`.

#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))

namespace std {
typedef decltype(nullptr) nullptr_t;
using ::abs;
using ::free;
using ::labs;
using ::llabs;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
using ::ptrdiff_t;
using ::size_t;
}
