/* How many bytes the pooling kernel and a plain loop read. benchmarks/native.py times the calls. */
#include "../../core/src/model.h"

/* `ids` has each text's ids, with the network's margin of PAD before, between and after them. */
TEXTCNN_API int32_t pool_texts(const Model *model, const int32_t *ids, const int32_t *lengths,
                               int32_t count, int32_t margin, int16_t *pooled) {
    for (int32_t at = 0; at < count; ids += margin + lengths[at++])
        model->kernels->pool(&model->network, ids + margin, lengths[at], pooled);
    return model->network.slabs * model->network.filters;
}

TEXTCNN_API int32_t read_through(const uint64_t *values, int32_t count, int32_t passes) {
    uint64_t total = 0;
    for (int32_t pass = 0; pass < passes; pass++) {
        __asm__ volatile("" ::: "memory");
#pragma GCC unroll 8
        for (int32_t at = 0; at < count; at++) total += values[at];
    }
    return (int32_t)(total & 1);
}
