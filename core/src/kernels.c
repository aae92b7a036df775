/* With vectors of 16 bytes, the compiler uses SSE2, NEON or WebAssembly's SIMD. */
#define VECTOR_BYTES 16
#define TARGET
#define KERNELS plain_kernels
#include "kernel_loops.h"

#if defined __x86_64__ && !defined TEXTCNN_NO_AVX2
#include <cpuid.h>

extern const Kernels avx2_kernels, avx512_kernels;

enum { AVX_REGISTERS = 0x06, AVX512_REGISTERS = 0xE6 }; /* which the system must be saving */

const Kernels *kernels_for_this_machine(void) {
    unsigned a, b, c, d, saved;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE)) return &plain_kernels;
    __asm__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if (~saved & AVX_REGISTERS || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2))
        return &plain_kernels;
#ifndef TEXTCNN_NO_AVX512
    const unsigned needed = bit_AVX512F | bit_AVX512BW | bit_AVX512VL;
    if (!(~saved & AVX512_REGISTERS) && !(~b & needed) && c & bit_AVX512VNNI)
        return &avx512_kernels;
#endif
    return &avx2_kernels;
}
#else
const Kernels *kernels_for_this_machine(void) { return &plain_kernels; }
#endif
