/* Why an answer is not simply the most probable class, accepted. */
#include "model.h"

typedef struct {
    const Model *model;
    const double *own;   /* each class's probability */
    const double *shown; /* the same, but a parent's includes its children's */
    const int32_t *labels;
    int32_t count;
} Decided;

/* Whether a class is neither a label, nor a parent that a label implies. */
static bool is_left_out(Decided given, int32_t number) {
    const Tree *tree = &given.model->tree;
    for (const int32_t *label = given.labels; label < given.labels + given.count; label++) {
        const int32_t parent = tree->as_parent[number];
        if (*label == number || (parent >= 0 && is_under(tree, *label, parent))) return false;
    }
    return true;
}

/* -1 if no class is left out. */
static int32_t likeliest_left_out(Decided given, const double *probabilities) {
    int32_t found = -1;
    for (int32_t number = 0; number < given.model->classes; number++)
        if ((found < 0 || probabilities[number] > probabilities[found]) &&
            is_left_out(given, number))
            found = number;
    return found;
}

/* The weakest label, or a class that was left out if that is likelier to be the mistake. */
static int32_t most_doubted(Decided given, int32_t weakest) {
    const int32_t rival = likeliest_left_out(given, given.shown);
    if (weakest < 0 || rival < 0) return MAX(weakest, rival);
    /* With two classes the two doubts are equal, but for rounding. */
    return given.shown[rival] > 1 - given.shown[weakest] + 1e-9 ? rival : weakest;
}

textcnn_remark remark_on(const Model *model, const textcnn_answer *answer, const int32_t *labels,
                         const double *own, const double *shown) {
    const textcnn_remark none = {0, 0, TEXTCNN_NO_REMARK, -1, -1, 0};
    if (answer->rule >= 0 || answer->tokens == answer->unknown_tokens) return none;
    const Decided given = {model, own, shown, labels, answer->label_count};
    const double *thresholds = model->policy.claim;
    int32_t weakest = -1;
    for (int32_t at = 0; at < given.count; at++)
        if (weakest < 0 || shown[labels[at]] < shown[weakest]) weakest = labels[at];

    if (!model->is_exclusive && weakest >= 0 && own[weakest] < thresholds[weakest])
        return (textcnn_remark){own[weakest], thresholds[weakest], TEXTCNN_CLOSEST, weakest, -1, 0};
    if (answer->reason == LOW_CONFIDENCE || answer->reason == UNSURE_LEAF) {
        const int32_t number = most_doubted(given, weakest);
        return (textcnn_remark){shown[number], 0, TEXTCNN_IN_DOUBT, number, -1, 0};
    }
    const int32_t rival = likeliest_left_out(given, own);
    if (weakest < 0 || rival < 0 || own[rival] <= shown[weakest]) return none;
    return (textcnn_remark){
        own[weakest], thresholds[weakest], TEXTCNN_OWN_THRESHOLD, weakest, rival, 0};
}
