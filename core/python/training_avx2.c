#include "training_kernels.h"

#ifdef __x86_64__
#define VECTOR_BYTES 32
#define TARGET __attribute__((target("avx2")))
#define KERNELS avx2_training_kernels
#include "training_loops.h"
#endif
