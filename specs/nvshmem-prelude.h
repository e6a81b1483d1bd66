/* NVSHMEM's host headers lean on a few things from C++. These give a C compiler the same. */
#include <assert.h>
#include <stdbool.h>
#define not !
typedef struct { unsigned short x; } half;
typedef struct { unsigned short x; } __nv_bfloat16;
