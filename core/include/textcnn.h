/* textcnn's inference: open a model file, and label and explain texts.
 *
 * An open model never changes, so any number of threads may share it. There is no global state.
 *
 * Texts are UTF-16 or UTF-32 in the machine's byte order: `unit_size` is 2 or 4. Every length and
 * offset counts those units. Several texts lie end to end in `units`. A lone surrogate is read as
 * U+FFFD. For a model with fields, a text is its fields in order, with U+001F between them.
 *
 * A function that returns int32_t gives a negative textcnn_status if it fails.
 */
#ifndef TEXTCNN_H
#define TEXTCNN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
#define TEXTCNN_API __declspec(dllexport)
#else
#define TEXTCNN_API __attribute__((visibility("default")))
#endif

typedef struct textcnn_model textcnn_model;

typedef enum {
    TEXTCNN_OK = 0,
    TEXTCNN_NO_MEMORY = -1,
    TEXTCNN_BAD_ARGUMENT = -2,
} textcnn_status;

/* Reads a file of any format, checks its checksum, and replays its probes. The bytes are not kept.
 * If it fails, it gives NULL, and `*error` is a static phrase such as "it has no header". */
TEXTCNN_API textcnn_model *textcnn_open(const uint8_t *bytes, size_t size, const char **error);
TEXTCNN_API void textcnn_close(textcnn_model *model);

typedef enum {
    TEXTCNN_LABELS,  /* the classes */
    TEXTCNN_PARENTS, /* the nodes of a label tree that have children */
    TEXTCNN_FIELDS,  /* empty, unless the model has several text columns */
    TEXTCNN_RULES,   /* the phrase of each rule */
    TEXTCNN_REASONS, /* why a text goes to review; the first is empty, and stands for accepted */
    TEXTCNN_ABOUT,   /* the model's version, and its task: "single" or "multi" */
} textcnn_list;

TEXTCNN_API int32_t textcnn_count(const textcnn_model *model, textcnn_list list);
/* The code points of a name, which live as long as the model. NULL if there is no such name. */
TEXTCNN_API const uint32_t *textcnn_name(const textcnn_model *model, textcnn_list list,
                                         int32_t index, int32_t *length);

/* The fastest call. `probabilities` gets a row for each text, with a value for each class. */
TEXTCNN_API int32_t textcnn_probabilities(const textcnn_model *model, const void *units,
                                          int32_t unit_size, const int32_t *lengths, int32_t count,
                                          double *probabilities);

typedef struct {
    int32_t reason;      /* in TEXTCNN_REASONS */
    int32_t rule;        /* in TEXTCNN_RULES, or -1 */
    int32_t sure_parent; /* in TEXTCNN_PARENTS, or -1 */
    int32_t label_count;
    int32_t tokens;
    int32_t unknown_tokens;
} textcnn_answer;

/* Each output gets a row for each text. A row of `labels` has a place for each class: the text's
 * classes, the most probable first, and then -1. A row of `probabilities` has a value for each
 * class, and then for each parent. */
TEXTCNN_API int32_t textcnn_predict(const textcnn_model *model, const void *units,
                                    int32_t unit_size, const int32_t *lengths, int32_t count,
                                    textcnn_answer *answers, int32_t *labels,
                                    double *probabilities);

typedef enum {
    TEXTCNN_NO_REMARK,
    TEXTCNN_IN_DOUBT,      /* The answer is not sure enough, mostly because of `label`. */
    TEXTCNN_CLOSEST,       /* No class reached its threshold, and `label` came closest. */
    TEXTCNN_OWN_THRESHOLD, /* `label` reached its threshold, though `other` is more probable. */
} textcnn_remark_kind;

typedef struct {
    double probability, threshold; /* of `label`. TEXTCNN_IN_DOUBT has no threshold. */
    int32_t kind, label, other, unused;
} textcnn_remark;

/* Says how the thresholds shaped a text's answer. There is no remark if a rule applied. */
TEXTCNN_API int32_t textcnn_remark_on(const textcnn_model *model, const void *units,
                                      int32_t unit_size, int32_t length, textcnn_remark *remark);

typedef enum { TEXTCNN_EXACT, TEXTCNN_GRADCAM } textcnn_method;

typedef struct {
    double probability, logit, baseline;
} textcnn_explanation;

/* `start` and `end` are within the span's own field. Spans are in order and never overlap. */
typedef struct {
    double score;
    int32_t field, start, end, unused;
} textcnn_span;

/* Explains a class, or the most probable one if `label` is -1. `spans` needs room for `length` of
 * them, and their number is returned. With TEXTCNN_EXACT, baseline + scores = logit. */
TEXTCNN_API int32_t textcnn_explain(const textcnn_model *model, const void *units,
                                    int32_t unit_size, int32_t length, int32_t label,
                                    textcnn_method method, textcnn_explanation *explanation,
                                    textcnn_span *spans);

/* Tokens that the model cannot tell apart have the same `key`. */
typedef struct {
    int32_t start, end, key;
} textcnn_token;

/* Gives the number of tokens, of which the first `room` are written. */
TEXTCNN_API int32_t textcnn_tokenize(const textcnn_model *model, const void *units,
                                     int32_t unit_size, int32_t length, textcnn_token *tokens,
                                     int32_t room);

#ifdef __cplusplus
}
#endif
#endif
