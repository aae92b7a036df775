/* Turning a CNN's stored factors into tables, so that predicting only looks up rows and adds them.
 *
 * The sums of int8 products are exact, so every machine builds the same tables.
 */
#include <math.h>

#include "load.h"

#ifdef TEXTCNN_SANITIZE
enum { LARGEST_TABLE = 4000000 }; /* to keep each run of the fuzzer short */
#else
enum { LARGEST_TABLE = 1000000000 };
#endif
enum { LARGEST_DIMENSION = 1 << 14, MOST_BRANCHES = 256, LARGEST_BIAS = 16000 };

typedef struct {
    Array embedding, embedding_scale, filters, filters_scale, filter_bias;
    Array output, output_scale, bias;
    int32_t count, dim; /* of the filters, before they are padded */
} Stored;

/* To the nearest whole number, and to the even one of two. Unlike rintf, it vectorises anywhere. */
ALWAYS_INLINE float rounded(float value) { return value + 0x1.8p23f - 0x1.8p23f; }

/* A token's products with every filter. `matrix` has the filters as `Kernels.multiply` takes them.
 */
static void multiply_token(const Model *model, const Stored *stored, int32_t token, int16_t *row,
                           const int16_t *matrix, int32_t columns, float *products) {
    const int8_t *embedding = (const int8_t *)stored->embedding.bytes + token * stored->dim;
    for (int32_t at = 0; at < stored->dim; at++) row[at] = embedding[at];
    model->kernels->multiply(row, matrix, (stored->dim + 1) / 2, columns,
                             float16_at(stored->embedding_scale, token), products);
}

/* Fills `responses` and `filter_bias`, and gives the value of one step of each filter. */
static float *build_responses(const Model *model, Container *file, const Stored *stored,
                              Network *network) {
    const int32_t filters = network->filters, columns = network->slabs * filters;
    const int32_t even_dim = ROUND_UP(stored->dim, 2);
    Arena *scratch = &file->scratch;
    int16_t *row = ZEROS(scratch, int16_t, even_dim);
    int16_t *matrix = ZEROS(scratch, int16_t, (int64_t)even_dim *columns);
    float *restrict products = TAKE(scratch, float, columns);
    float *restrict largest = ZEROS(scratch, float, columns);
    float *restrict factors = ZEROS(scratch, float, columns);
    float *steps = ZEROS(scratch, float, network->branches *filters);
    if (!is_sound(file)) return NULL;
    for (int32_t at = 0; at < network->slabs * stored->count; at++) {
        const int32_t column = at / stored->count * filters + at % stored->count;
        factors[column] = float16_at(stored->filters_scale, at);
        for (int32_t d = 0; d < stored->dim; d++)
            matrix[2 * ((size_t)(d / 2) * columns + column) + d % 2] =
                (int8_t)stored->filters.bytes[at * stored->dim + d];
    }
    for (int32_t token = 0; token < network->tokens; token++) {
        multiply_token(model, stored, token, row, matrix, columns, products);
        for (int32_t at = 0; at < columns; at++)
            largest[at] = MAX(fabsf(products[at]), largest[at]);
    }
    for (int32_t branch = 0, slab = 0; branch < network->branches; branch++) {
        const int32_t end = slab + network->widths[branch];
        for (int32_t filter = 0; filter < stored->count; filter++) {
            float bias = float32_at(stored->filter_bias, branch * stored->count + filter), step = 0;
            for (int32_t at = slab * filters + filter; at < end * filters; at += filters)
                step = fmaxf(step, largest[at] * factors[at]);
            step = fmaxf(step / 127, fabsf(bias) / LARGEST_BIAS + 1e-12f);
            for (int32_t at = slab * filters + filter; at < end * filters; at += filters)
                factors[at] /= step;
            steps[branch * filters + filter] = step;
            network->filter_bias[branch * filters + filter] = (int16_t)rounded(bias / step);
        }
        slab = end;
    }
    for (int32_t token = 0; token < network->tokens; token++) {
        int8_t *restrict responses = network->responses + token * columns;
        multiply_token(model, stored, token, row, matrix, columns, products);
        for (int32_t at = 0; at < columns; at++)
            responses[at] = (int8_t)rounded(products[at] * factors[at]);
    }
    return steps;
}

/* A class's unit is the finest with which a weight fits int16, and the largest sum fits int32. */
static void build_output(const Model *model, const Stored *stored, const float *steps,
                         double *weights, Network *network) {
    const int32_t inputs = stored->output.shape[1],
                  per_field = network->branches * network->filters;
    for (int32_t label = 0; label < model->classes; label++) {
        const double scale = float16_at(stored->output_scale, label);
        double largest = 0, largest_sum = 0;
        for (int32_t at = 0; at < inputs; at++) {
            const int32_t feature = at / stored->count * network->filters + at % stored->count;
            const int32_t filter = feature % per_field;
            const int32_t ceiling = MAX(
                127 * network->widths[filter / network->filters] + network->filter_bias[filter], 0);
            weights[feature] = (int8_t)stored->output.bytes[label * inputs + at] * scale *
                               steps[filter] / model->temperature;
            largest = fmax(largest, fabs(weights[feature]));
            largest_sum += fabs(weights[feature]) * ceiling;
        }
        network->unit[label] = fmax(largest / 32000, largest_sum / 0x1p30) + 1e-30;
        network->bias[label] = float32_at(stored->bias, label) / model->temperature;
        for (int32_t at = 0; at < network->features; at++)
            network->output[label * network->features + at] =
                (int16_t)rint(weights[at] / network->unit[label]);
    }
}

static bool read_widths(Model *model, Container *file, Json widths, Network *network) {
    int32_t count = json_length(widths);
    network->widths = TAKE(&model->memory, int32_t, count);
    if (!is_sound(file) ||
        !require(file, count > 0 && count <= MOST_BRANCHES, "it has no widths, or too many"))
        return false;
    EACH_ITEM(item, widths) {
        int32_t width = network->widths[network->branches++] = json_count(item);
        if (!require(file, width >= 1 && width <= WIDEST, "a width is out of range")) return false;
        network->slabs += width;
        network->margin = MAX(network->margin, width - 1);
    }
    return true;
}

bool load_network(Model *model, Container *file, const char *prefix, Json widths, int32_t tokens,
                  Network *network) {
    if (!read_widths(model, file, widths, network)) return false;
    const int32_t classes = network->classes = model->classes, slabs = network->slabs;
    Stored stored;
    stored.filters = READ_ARRAY(file, prefix, "filters", "I8", slabs, ANY, ANY);
    const int32_t count = stored.count = stored.filters.shape[1];
    const int32_t dim = stored.dim = stored.filters.shape[2];
    stored.embedding = READ_ARRAY(file, prefix, "embedding", "I8", tokens, dim);
    tokens = network->tokens = stored.embedding.shape[0];
    if (!require(file, tokens > UNK && MIN(count, dim) > 0 && MAX(count, dim) <= LARGEST_DIMENSION,
                 "a network has no filters or no tokens, or too many"))
        return false;
    network->filters = ROUND_UP(count, FILTER_BLOCK);
    const int64_t features = (int64_t)model->fields * network->branches * network->filters;
    const int64_t size = (int64_t)tokens * slabs * network->filters;
    const int64_t matrix_bytes = (int64_t)2 * dim * slabs * network->filters;
    if (!require(file,
                 MAX(MAX(size, matrix_bytes), 2 * features * ROUND_UP(classes, 4)) <= LARGEST_TABLE,
                 "its look-up table would pass the limit of 1000 MB"))
        return false;
    network->features = (int32_t)features;
    const int32_t inputs = model->fields * network->branches * count;
    stored.embedding_scale = READ_ARRAY(file, prefix, "embedding_scale", "F16", tokens, 1);
    stored.filters_scale = READ_ARRAY(file, prefix, "filters_scale", "F16", slabs, count, 1);
    stored.filter_bias = READ_ARRAY(file, prefix, "filter_bias", "F32", network->branches, count);
    stored.output = READ_ARRAY(file, prefix, "output", "I8", classes, inputs);
    stored.output_scale = READ_ARRAY(file, prefix, "output_scale", "F16", classes, 1);
    stored.bias = READ_ARRAY(file, prefix, "bias", "F32", classes);
    if (!is_sound(file)) return false;

    network->responses = TAKE(&model->memory, int8_t, size);
    network->filter_bias = ZEROS(&model->memory, int16_t, network->branches * network->filters);
    network->output = ZEROS(&model->memory, int16_t, features *ROUND_UP(classes, 4));
    network->unit = TAKE(&model->memory, double, classes);
    network->bias = TAKE(&model->memory, double, classes);
    double *weights = ZEROS(&file->scratch, double, features);
    const float *steps = build_responses(model, file, &stored, network);
    if (steps) build_output(model, &stored, steps, weights, network);
    return steps;
}
