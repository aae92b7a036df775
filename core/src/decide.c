/* From logits to probabilities, and from those to labels and a decision. */
#include <math.h>

#include "model.h"

/* What a text of only unknown tokens loses of its familiarity. */
static const double novelty_weight = 4;

int32_t most_probable(const double *probabilities, int32_t classes) {
    int32_t top = 0;
    for (int32_t at = 1; at < classes; at++)
        top = probabilities[at] > probabilities[top] ? at : top;
    return top;
}

void apply_link(const Model *model, double *values, Signals *signals) {
    double top = 0, total = 1;
    if (model->is_exclusive) {
        model->kernels->softmax(values, model->classes, &top, &total);
    } else {
        /* Where no label is an ordinary answer, low logits do not make a text out of scope. */
        if (!model->may_be_empty) top = values[most_probable(values, model->classes)];
        for (int32_t at = 0; at < model->classes; at++)
            values[at] = 1 / (1 + exp(MIN(-values[at], 700.)));
    }
    if (signals)
        signals->familiarity =
            top + log(total) - novelty_weight * signals->unknown_tokens / MAX(signals->tokens, 1.);
}

void show_probabilities(const Model *model, const double *probabilities, double *shown) {
    const Tree *tree = &model->tree;
    const int32_t parents = model->lists[TEXTCNN_PARENTS].count;
    double *of_parents = memset(shown + model->classes, 0, sizeof *shown * (size_t)parents);
    for (int32_t label = 0; parents && label < model->classes; label++) {
        for (int32_t at = tree->starts[label]; at < tree->starts[label + 1]; at++) {
            if (tree->parents[at] < 0) continue;
            double *any = &of_parents[tree->parents[at]], of_class = probabilities[label];
            /* Written so that rounding cannot put a parent below a child. */
            *any = model->is_exclusive ? *any + of_class
                                       : fmax(*any + of_class * (1 - *any), of_class);
        }
    }
    for (int32_t at = 0; at < model->classes; at++)
        shown[at] = tree->as_parent[at] < 0 ? probabilities[at] : of_parents[tree->as_parent[at]];
}

/* How far a class exceeds its claim. */
static double strength(const Model *model, const double *probabilities, int32_t label) {
    return probabilities[label] / fmax(model->policy.claim[label], 1e-12);
}

static int32_t choose_one(const Model *model, const double *probabilities, bool *chosen) {
    int32_t label = most_probable(probabilities, model->classes), claims = 0;
    for (int32_t at = 0; at < model->classes; at++) {
        if (!(probabilities[at] >= model->policy.claim[at])) continue;
        if (!claims++ || strength(model, probabilities, at) > strength(model, probabilities, label))
            label = at;
    }
    chosen[label] = true;
    if (claims > 1) return SEVERAL_CLASSES;
    return probabilities[label] < model->policy.accept[label] ? LOW_CONFIDENCE : ACCEPTED;
}

static int32_t choose_several(const Model *model, const double *probabilities, bool *chosen) {
    int32_t closest = 0;
    double all_right = 1, floor = 0;
    for (int32_t at = 0; at < model->classes; at++) {
        chosen[at] = probabilities[at] >= model->policy.claim[at];
        if (strength(model, probabilities, at) > strength(model, probabilities, closest))
            closest = at;
    }
    chosen[closest] |= !model->may_be_empty;
    for (int32_t at = 0; at < model->classes; at++) {
        all_right *= chosen[at] ? probabilities[at] : 1 - probabilities[at];
        floor = fmax(floor, model->policy.accept[at]);
    }
    return all_right < floor ? LOW_CONFIDENCE : ACCEPTED;
}

bool is_under(const Tree *tree, int32_t label, int32_t parent) {
    for (int32_t at = tree->starts[label]; at < tree->starts[label + 1]; at++)
        if (tree->parents[at] == parent) return true;
    return false;
}

/* A parent goes without saying once a class under it is chosen. */
static void drop_implied_parents(const Model *model, bool *chosen) {
    const Tree *tree = &model->tree;
    for (int32_t label = 0; tree->has_inner_classes && label < model->classes; label++) {
        if (tree->as_parent[label] < 0) continue;
        for (int32_t other = 0; chosen[label] && other < model->classes; other++)
            if (other != label && chosen[other] && is_under(tree, other, tree->as_parent[label]))
                chosen[label] = false;
    }
}

/* Unless the policy trusts the rules, an answer that they change goes to review. */
static int32_t apply_rule(const Model *model, Rule rule, int32_t reason, bool *chosen) {
    if (rule.label >= 0) {
        const bool was_chosen = chosen[rule.label];
        if (model->is_exclusive) memset(chosen, 0, (size_t)model->classes);
        chosen[rule.label] = true;
        drop_implied_parents(model, chosen);
        if (model->policy.doubts_rules)
            reason = chosen[rule.label] != was_chosen ? BY_RULE : reason;
        else if (model->is_exclusive || reason == NO_KNOWN_TOKEN) reason = ACCEPTED;
    }
    return rule.review ? BY_RULE : reason;
}

static int32_t deepest_sure_parent(const Model *model, int32_t label, const double *of_parents) {
    int32_t deepest = -1;
    for (int32_t at = model->tree.starts[label]; at < model->tree.starts[label + 1]; at++) {
        const int32_t parent = model->tree.parents[at];
        if (parent > deepest && of_parents[parent] >= model->policy.accept_parent) deepest = parent;
    }
    return deepest;
}

void decide(const Model *model, const double *probabilities, const Signals *signals,
            textcnn_answer *answer, int32_t *labels, double *shown) {
    bool chosen[MOST_CLASSES];
    memset(chosen, 0, (size_t)model->classes);
    int32_t reason = signals->tokens ? NO_KNOWN_TOKEN : EMPTY, count = 0;
    if (signals->unknown_tokens != signals->tokens) {
        reason = (model->is_exclusive ? choose_one : choose_several)(model, probabilities, chosen);
        if (signals->familiarity < model->policy.least_familiarity) reason = OUT_OF_SCOPE;
        drop_implied_parents(model, chosen);
    }
    const bool has_rule = signals->rule >= 0 && signals->rule < model->lists[TEXTCNN_RULES].count;
    const int32_t rule = has_rule ? (int32_t)signals->rule : -1;
    if (has_rule) reason = apply_rule(model, model->rules[rule], reason, chosen);
    if (model->out_of_scope >= 0 && chosen[model->out_of_scope] && reason != BY_RULE)
        reason = OUT_OF_SCOPE;

    for (int32_t label = 0; label < model->classes; label++) {
        labels[label] = -1;
        if (!chosen[label]) continue;
        int32_t at = count++;
        for (; at && probabilities[labels[at - 1]] < probabilities[label]; at--)
            labels[at] = labels[at - 1];
        labels[at] = label;
    }
    show_probabilities(model, probabilities, shown);
    int32_t parent = -1;
    if (reason == LOW_CONFIDENCE) {
        const int32_t first = count ? labels[0] : most_probable(probabilities, model->classes);
        parent = deepest_sure_parent(model, first, shown + model->classes);
    }
    *answer = (textcnn_answer){
        parent < 0 ? reason : UNSURE_LEAF, rule, parent, count, (int32_t)signals->tokens,
        (int32_t)signals->unknown_tokens};
}
