/* What model/textcnn/training/network/cpu_pool.py calls. */
#define VECTOR_BYTES 16
#define TARGET
#define KERNELS plain_training_kernels
#include "training_loops.h"

#include "../include/textcnn.h"

static const TrainingKernels *training_kernels(void) {
#if defined __x86_64__ && !defined TEXTCNN_NO_AVX2
    extern const TrainingKernels avx2_training_kernels;
    if (kernels_for_this_machine() != &plain_kernels) return &avx2_training_kernels;
#endif
    return &plain_training_kernels;
}

/* `shape` has the first four members of Windows. */
TEXTCNN_API int32_t tools_pool(const int32_t *shape, const int32_t *widths, const int32_t *rows,
                               const int32_t *offsets, const float *responses, const float *bias,
                               float *pooled, int32_t *starts) {
    const Windows windows = {shape[0], shape[1], shape[2], shape[3], widths, rows, offsets};
    training_kernels()->pool(&windows, responses, bias, pooled, starts);
    return TEXTCNN_OK;
}

TEXTCNN_API int32_t tools_spread(const int32_t *shape, const int32_t *widths, const int32_t *rows,
                                 const int32_t *offsets, const float *gradient,
                                 const int32_t *starts, const float *vectors, const float *weights,
                                 float *to_vectors, float *to_weights, int32_t *tokens,
                                 float *amounts) {
    const Windows windows = {shape[0], shape[1], shape[2], shape[3], widths, rows, offsets};
    training_kernels()->spread(&windows, gradient, starts, vectors, weights, to_vectors, to_weights,
                               tokens, amounts);
    return TEXTCNN_OK;
}
