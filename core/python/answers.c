/* Answers as rows of doubles, which Python keeps in one array. See inference/answers.py. */
#include "tools.h"

enum { REASON, RULE_NUMBER, SURE_PARENT, LABEL_COUNT, OOV_RATE, FIRST_LABEL };

/* After FIRST_LABEL come any further labels, and then the probabilities. */
double *put_answer(const Model *model, const double *probabilities, const Signals *signals,
                   double *row) {
    const int32_t room = model->is_exclusive ? 1 : model->classes;
    int32_t labels[MOST_CLASSES];
    textcnn_answer answer;
    decide(model, probabilities, signals, &answer, labels, row + FIRST_LABEL + room);
    row[REASON] = answer.reason;
    row[RULE_NUMBER] = answer.rule;
    row[SURE_PARENT] = answer.sure_parent;
    row[LABEL_COUNT] = answer.label_count;
    row[OOV_RATE] = signals->unknown_tokens / MAX(signals->tokens, 1.);
    for (int32_t at = 0; at < room; at++) row[FIRST_LABEL + at] = labels[at];
    return row + FIRST_LABEL + room + model->classes + model->lists[TEXTCNN_PARENTS].count;
}

TEXTCNN_API int32_t tools_answer(const Model *model, const uint32_t *codes, const int32_t *lengths,
                                 int32_t count, double *rows) {
    STACK_ARENA(arena);
    for (int32_t at = 0; at < count && !arena.failed; codes += lengths[at++]) {
        Signals signals;
        double *values = TAKE(&arena, double, model->classes);
        compute_logits(model, (Text){codes, 4, lengths[at]}, &arena, values, &signals);
        if (!arena.failed) {
            apply_link(model, values, &signals);
            rows = put_answer(model, values, &signals, rows);
        }
        arena_clear(&arena);
    }
    return arena.failed ? TEXTCNN_NO_MEMORY : TEXTCNN_OK;
}

TEXTCNN_API int32_t tools_answer_scores(const Model *model, const double *probabilities,
                                        const Signals *signals, int32_t count, double *rows) {
    for (size_t at = 0; at < (size_t)count; at++)
        rows = put_answer(model, probabilities + at * (size_t)model->classes, &signals[at], rows);
    return TEXTCNN_OK;
}
