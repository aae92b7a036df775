/* Loading the classes, their tree, their thresholds and the rules. */
#include <math.h>

#include "load.h"

enum { DEEPEST_PATH = 100, MOST_RULES = 100000 };

static int32_t find_name(Names list, Text name) {
    for (int32_t at = 0; at < list.count; at++)
        if (list.names[at].length == name.length &&
            !memcmp(list.names[at].units, name.units, 4 * (size_t)name.length))
            return at;
    return -1;
}

static int32_t class_named(const Model *model, Json name) {
    STACK_ARENA(scratch);
    int32_t number = find_name(model->lists[TEXTCNN_LABELS], json_text(name, &scratch));
    arena_clear(&scratch);
    return number;
}

bool load_labels(Model *model, Container *file) {
    Json section = json_member(file->header, "labels");
    Json names = json_member(section, "names");
    model->classes = json_length(names);
    if (!require(file, model->classes > 0 && model->classes <= MOST_CLASSES,
                 "it has no classes, or too many"))
        return false;
    model->lists[TEXTCNN_LABELS] = json_names(names, &model->memory);
    Json task = json_member(section, "task_name");
    model->is_exclusive = json_is(task, "single");
    model->may_be_empty = json_bool(json_member(section, "may_be_empty"));
    require(file, model->is_exclusive || json_is(task, "multi"), "its task is unknown");
    if (!is_sound(file)) return false;
    Json none = json_member(section, "out_of_scope");
    model->out_of_scope = json_is_null(none) ? -1 : class_named(model, none);
    require(file, json_is_null(none) || model->out_of_scope >= 0,
            "its out-of-scope label is not a class");
    return is_sound(file);
}

/* A name without the spaces around its steps, and where each step ends in that. */
typedef struct {
    uint32_t *codes;
    int32_t steps, ends[DEEPEST_PATH];
} Path;

/* A name such as C## has an empty step, and so is no path. */
static void read_path(Text name, Path *path) {
    const uint32_t *codes = name.units;
    path->steps = 0;
    for (int32_t start = 0, used = 0, stop; start <= name.length; start = stop + 2) {
        stop = start;
        while (stop < name.length &&
               !(codes[stop] == '#' && stop + 1 < name.length && codes[stop + 1] == '#'))
            stop++;
        int32_t end = stop;
        while (start < end && is_space(codes[start])) start++;
        while (start < end && is_space(codes[end - 1])) end--;
        if (start == end || path->steps == DEEPEST_PATH) {
            path->steps = 1;
            return;
        }
        for (int marks = 0; used && marks < 2; marks++) path->codes[used++] = '#';
        while (start < end) path->codes[used++] = codes[start++];
        path->ends[path->steps++] = used;
    }
}

bool load_tree(Model *model, Container *file) {
    const Names classes = model->lists[TEXTCNN_LABELS];
    Names *parents = &model->lists[TEXTCNN_PARENTS];
    Tree *tree = &model->tree;
    const bool is_flat = json_bool(json_member(json_member(file->header, "labels"), "is_flat"));
    Path *paths = TAKE(&file->scratch, Path, classes.count);
    tree->starts = ZEROS(&model->memory, int32_t, classes.count + 1);
    tree->as_parent = TAKE(&model->memory, int32_t, classes.count);
    for (int32_t at = 0; at < classes.count && is_sound(file); at++) {
        if (!(paths[at].codes = TAKE(&model->memory, uint32_t, classes.names[at].length))) continue;
        read_path(classes.names[at], &paths[at]);
        if (is_flat) paths[at].steps = 1;
        tree->starts[at + 1] = tree->starts[at] + paths[at].steps;
    }
    if (!is_sound(file)) return false;
    tree->parents = TAKE(&model->memory, int32_t, tree->starts[classes.count]);
    parents->names = TAKE(&model->memory, Text, tree->starts[classes.count]);
    if (!is_sound(file)) return false;
    for (int32_t depth = 0; depth < DEEPEST_PATH; depth++) { /* The shallower come first. */
        for (int32_t at = 0; at < classes.count; at++) {
            if (depth >= paths[at].steps - 1) continue;
            Text name = {paths[at].codes, 4, paths[at].ends[depth]};
            int32_t number = find_name(*parents, name);
            if (number < 0) parents->names[number = parents->count++] = name;
            if (!require(file, number < MOST_PARENTS, "its tree is too large")) return false;
            tree->parents[tree->starts[at] + depth] = number;
        }
    }
    for (int32_t at = 0; at < classes.count; at++) {
        tree->as_parent[at] = find_name(*parents, classes.names[at]);
        tree->parents[tree->starts[at + 1] - 1] = tree->as_parent[at];
        tree->has_inner_classes |= tree->as_parent[at] >= 0;
    }
    return true;
}

static void read_by_class(const Model *model, Json object, double *values) {
    EACH_KEY(name, object) {
        int32_t number = class_named(model, name);
        if (number >= 0) values[number] = json_number(json_next(name));
    }
}

static bool load_rules(Model *model, Container *file) {
    Json written = json_member(file->header, "rules");
    Names *phrases = &model->lists[TEXTCNN_RULES];
    int32_t count = json_length(written);
    int64_t size = 0;
    if (!require(file, count <= MOST_RULES, "it has too many rules")) return false;
    model->rules = TAKE(&model->memory, Rule, count);
    phrases->names = TAKE(&model->memory, Text, count);
    if (!is_sound(file)) return false;
    EACH_ITEM(rule, written) {
        Json label = json_member(rule, "label");
        int32_t number = json_is_null(label) ? -1 : class_named(model, label);
        require(file, json_is_null(label) || number >= 0, "a rule has a label that is not a class");
        model->rules[phrases->count] = (Rule){number, json_bool(json_member(rule, "review"))};
        phrases->names[phrases->count] = json_text(json_member(rule, "phrase"), &model->memory);
        size += folded_size(&model->characters, phrases->names[phrases->count++]);
    }
    bool made = phrases_make(&model->rule_phrases, size, &model->memory);
    if (!is_sound(file) || !require(file, made, "its rules are too long")) return false;
    STACK_ARENA(scratch);
    int32_t number = 0;
    EACH_ITEM(rule, written) {
        Scan scan =
            scan_text(&model->characters, &model->shape_rules, phrases->names[number], &scratch);
        phrases_add(&model->rule_phrases, &scan, json_bool(json_member(rule, "equals")), number++);
        arena_clear(&scratch);
    }
    file->scratch.failed |= scratch.failed;
    return is_sound(file);
}

static double number_or(Json value, double otherwise) {
    return json_is_null(value) ? otherwise : json_number(value);
}

bool load_policy(Model *model, Container *file) {
    Json section = json_member(file->header, "policy");
    Policy *policy = &model->policy;
    policy->claim = TAKE(&model->memory, double, model->classes);
    policy->accept = ZEROS(&model->memory, double, model->classes);
    if (!is_sound(file)) return false;
    for (int32_t at = 0; at < model->classes; at++)
        policy->claim[at] = model->is_exclusive ? INFINITY : 0.5;
    Json cutoffs = json_member(json_member(file->header, "labels"), "cutoffs");
    int32_t count = json_length(cutoffs), label = 0;
    if (!require(file, !count || count == model->classes, "it has not one cutoff for each class"))
        return false;
    EACH_ITEM(cutoff, cutoffs) policy->claim[label++] = json_number(cutoff);
    policy->doubts_rules = json_bool(json_member(section, "doubts_rules"));
    read_by_class(model, json_member(section, "claim"), policy->claim);
    read_by_class(model, json_member(section, "accept"), policy->accept);
    policy->least_familiarity = number_or(json_member(section, "least_familiarity"), -INFINITY);
    policy->accept_parent = number_or(json_member(section, "accept_parent"), INFINITY);
    return is_sound(file) && load_rules(model, file);
}
