/* With vectors of 16 bytes, the compiler uses SSE2, NEON or WebAssembly's SIMD. */
#define VECTOR_BYTES 16
#define TARGET
#define KERNELS plain_kernels
#include "kernel_loops.h"

#if defined __x86_64__ && !defined TEXTCNN_NO_AVX2
#include <cpuid.h>

extern const Kernels avx2_kernels;

static bool has_avx2(void) {
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE)) return false;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    bool system_saves_registers = (a & 6) == 6;
    return system_saves_registers && __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX2;
}

const Kernels *kernels_for_this_machine(void) {
    return has_avx2() ? &avx2_kernels : &plain_kernels;
}
#else
const Kernels *kernels_for_this_machine(void) { return &plain_kernels; }
#endif
