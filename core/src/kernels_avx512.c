#include "kernels.h"

#ifdef __x86_64__
#if defined __clang__ && __clang_major__ >= 18 && __clang_major__ <= 21
#define WIDE_VECTORS ",evex512" /* These versions may otherwise keep to 256 bits. */
#else
#define WIDE_VECTORS ""
#endif
#define VECTOR_BYTES 64
#define TARGET __attribute__((target("avx2,avx512f,avx512bw,avx512vl,avx512vnni" WIDE_VECTORS)))
#define KERNELS avx512_kernels
#include "kernel_loops.h"
#endif
