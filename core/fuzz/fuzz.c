/* A libFuzzer target. An input that starts like a model file goes to the loader, past its checksum.
 * Any other is a text, for each model that is named in TEXTCNN_FUZZ_MODELS, with colons between. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../src/load.h"

static Model *models[16];
static int model_count;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    static uint8_t bytes[4000000];
    for (char *path = strtok(getenv("TEXTCNN_FUZZ_MODELS"), ":"); path; path = strtok(NULL, ":")) {
        FILE *file = fopen(path, "rb");
        const char *error;
        models[model_count] = textcnn_open(bytes, fread(bytes, 1, sizeof bytes, file), &error);
        assert(models[model_count]);
        model_count++;
        fclose(file);
    }
    return 0;
}

static void answer(const Model *model, Text text, bool is_trained) {
    const size_t classes = (size_t)model->classes;
    double *shown = calloc(classes + (size_t)textcnn_count(model, TEXTCNN_PARENTS), sizeof *shown);
    int32_t *labels = calloc(classes, sizeof *labels);
    textcnn_span *spans = calloc((size_t)text.length, sizeof *spans);
    textcnn_answer given;
    textcnn_explanation why;
    textcnn_predict(model, text.units, text.unit_size, &text.length, 1, &given, labels, shown);
    textcnn_remark remark;
    if (!textcnn_remark_on(model, text.units, text.unit_size, text.length, &remark))
        assert(remark.kind == TEXTCNN_NO_REMARK ||
               (remark.label >= 0 && remark.label < model->classes));
    textcnn_method method = text.length % 4 ? TEXTCNN_EXACT : TEXTCNN_GRADCAM;
    int32_t count = textcnn_explain(model, text.units, text.unit_size, text.length, labels[0],
                                    method, &why, spans);
    double total = why.baseline;
    for (int32_t at = 0; at < count; at++) {
        assert(spans[at].start < spans[at].end && spans[at].end <= text.length);
        assert(!at || spans[at].field > spans[at - 1].field ||
               spans[at].start >= spans[at - 1].end);
        total += spans[at].score;
    }
    assert(!is_trained || method != TEXTCNN_EXACT || fabs(total - why.logit) < 1e-3);
    free(shown), free(labels), free(spans);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size > 10 && bytes[8] == '{' && bytes[9] == '"' && !bytes[7]) {
        static const uint32_t sample[] = U"快递三天没到\x1f 退款 the app 13800000000 a@b.cn 起火";
        const char *error;
        Model *model = model_load(bytes, size, false, &error);
        if (model) answer(model, (Text){sample, 4, LENGTH(sample) - 1}, false);
        textcnn_close(model);
        return 0;
    }
    size = MIN(size, 2000u);
    const Model *model = models[size % (size_t)model_count];
    STACK_ARENA(arena);
    answer(model, decode_utf8((Bytes){(const char *)bytes, size}, &arena), true);
    void *aligned = memcpy(TAKE(&arena, uint8_t, size), bytes, size);
    const int32_t unit_size = size % 2 ? 4 : 2;
    answer(model, (Text){aligned, unit_size, (int32_t)size / unit_size}, true);
    arena_clear(&arena);
    return 0;
}
