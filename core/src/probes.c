/* Replaying the made-up texts whose tokens and probabilities a model recorded at export. */
#include <math.h>

#include "load.h"

enum { MOST_PROBES = 256 };
static const double tolerance = 1e-4;

static bool splits_the_same(const Model *model, const Characters *plain, Text text, Json tokens,
                            Arena *arena) {
    Scan scan = scan_text(&model->characters, &model->shape_rules, text, arena);
    int32_t at = 0;
    EACH_ITEM(token, tokens) {
        if (at == scan.count) return false;
        if (hash_spelling(plain, json_text(token, arena), arena) != scan.hashes[at++]) return false;
    }
    return at == scan.count;
}

static bool answers_the_same(const Model *model, Text text, Array recorded, int32_t row,
                             Arena *arena) {
    double *values = TAKE(arena, double, model->classes);
    compute_logits(model, text, arena, values, NULL);
    if (arena->failed) return false;
    apply_link(model, values, NULL);
    bool is_close = true;
    for (int32_t at = 0; at < model->classes; at++)
        is_close &= fabs(values[at] - float32_at(recorded, row * model->classes + at)) <= tolerance;
    return is_close;
}

/* It sets `probe_fault`, and gives false only if the probes cannot be read. */
bool replay_probes(Model *model, Container *file, const Characters *plain) {
    Json section = json_member(file->header, "probes");
    model->probe_fault = "it has no probes";
    if (json_is_null(section)) return true;
    Json text = json_first(json_member(section, "texts"));
    Json tokens = json_first(json_member(section, "tokens"));
    Array recorded = READ_ARRAY(file, "probes.", "probabilities", "F32", ANY, model->classes);
    if (!require(file, recorded.shape[0] <= MOST_PROBES, "it has too many probes")) return false;
    if (recorded.size) model->probe_fault = NULL;
    STACK_ARENA(scratch);
    for (int32_t row = 0; row < recorded.shape[0] && !model->probe_fault; row++) {
        Text probe = json_text(text, &scratch);
        if (!splits_the_same(model, plain, probe, tokens, &scratch))
            model->probe_fault = "a probe is split into other tokens";
        else if (!answers_the_same(model, probe, recorded, row, &scratch))
            model->probe_fault = "a probability is off in a probe";
        arena_clear(&scratch);
        text = json_next(text);
        tokens = json_next(tokens);
    }
    file->scratch.failed |= scratch.failed;
    return is_sound(file);
}
