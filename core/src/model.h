/* An open model, and the steps from a text to its answer. */
#pragma once

#include "../include/textcnn.h"
#include "container.h"
#include "phrase_search.h"
#include "words.h"

enum { MOST_CLASSES = 4096, MOST_PARENTS = 16384, MOST_FIELDS = 1024 };
enum { MOST_COUNTED = 16 }; /* An n-gram that a text has more often counts as this many. */
enum {
    ACCEPTED,
    EMPTY,
    NO_KNOWN_TOKEN,
    OUT_OF_SCOPE,
    SEVERAL_CLASSES,
    LOW_CONFIDENCE,
    BY_RULE,
    UNSURE_LEAF
};

/* How the record of an n-gram starts. A weight for each class follows it, or else a `Listing`. */
typedef struct {
    float scale, idf_squared;
} Ngram;

typedef struct {
    int8_t rest; /* the weight of each class that is not listed */
    uint8_t size;
    uint16_t listed[]; /* 64 * class + 32 + weight / 4 */
} Listing;

ALWAYS_INLINE int listed_weight(uint16_t listed) { return 4 * (listed % 64 - 32); }
typedef struct {
    int32_t count;
    Table places;           /* where each n-gram's record is */
    Ngram *records;         /* in units of `Ngram`, from 1 up */
    uint32_t first_listing; /* The records from here on have a `Listing`. */
    uint32_t row_end;       /* how far into a record its second cache line may begin */
    float count_weights[MOST_COUNTED + 1];
} NgramHead;

typedef struct {
    int32_t *starts, *parents; /* for each class: the parents above it, and then `as_parent` */
    int32_t *as_parent;        /* for each class, its own place among the parents, or -1 */
    bool has_inner_classes;
} Tree;

typedef struct {
    double *claim, *accept; /* for each class */
    double least_familiarity, accept_parent;
    bool doubts_rules;
} Policy;

typedef struct {
    int32_t label; /* or -1 */
    int32_t review;
} Rule;

struct textcnn_model {
    Arena memory;
    const Kernels *kernels;
    Names lists[TEXTCNN_ABOUT + 1];
    int32_t classes, fields; /* `fields` is 1 if there are none by name */
    bool is_exclusive, may_be_empty;
    int32_t out_of_scope; /* the class that means none of the others, or -1 */
    double temperature;
    Characters characters;
    ShapeRules shape_rules;
    Table token_ids;
    Network network, word_network; /* The second has no tokens in a model without word vectors. */
    Lexicon lexicon;
    NgramHead ngrams;
    Tree tree;
    Policy policy;
    Rule *rules;
    PhraseTable rule_phrases;
    const char *probe_fault;
};
typedef struct textcnn_model Model;

/* Answering. Each step leaves its outputs unset if `arena` fails. */

/* What a decision needs besides the probabilities. They are all doubles, as Python keeps them. */
typedef struct {
    double tokens, unknown_tokens, familiarity, rule;
} Signals;

/* Takes the next field off `rest`. */
Text next_field(Text *rest, bool is_last);
/* `signals` may be NULL, which saves the search for a rule. Gives the first field's tokens. */
Scan compute_logits(const Model *model, Text text, Arena *arena, double *logits, Signals *signals);
/* Turns logits into probabilities. `signals` gets its familiarity, unless it is NULL. */
void apply_link(const Model *model, double *values, Signals *signals);
/* `shown` gets the probabilities as a caller sees them: the classes', and then the parents'. */
void show_probabilities(const Model *model, const double *probabilities, double *shown);
void decide(const Model *model, const double *probabilities, const Signals *signals,
            textcnn_answer *answer, int32_t *labels, double *shown);
bool is_under(const Tree *tree, int32_t label, int32_t parent);
textcnn_remark remark_on(const Model *model, const textcnn_answer *answer, const int32_t *labels,
                         const double *own, const double *shown);
int32_t most_probable(const double *probabilities, int32_t classes);

/* Ids for a network, with its margin of PAD on both sides. */
int32_t *token_ids(const Model *model, const Scan *scan, Arena *arena);
int32_t *word_ids(const Model *model, Words words, Arena *arena);

/* Both give the number of spans. The second turns the scores of one field's tokens into them. */
int32_t find_spans(const Model *model, Text text, int32_t label, textcnn_method method,
                   Arena *arena, textcnn_span *spans);
int32_t join_phrases(const Model *model, Text text, const Scan *scan, Words words,
                     const double *of_tokens, Arena *arena, textcnn_span *spans);
