/* The steps from a file to an open model. load.c calls the others, and none of them calls it. */
#pragma once

#include "model.h"

/* Each step gives false, and notes why in `file`, if the file is not right. */

Model *model_load(const uint8_t *bytes, size_t size, bool checks_sum, const char **error);
bool load_text(Model *model, Container *file, const Characters *plain, int32_t *tokens);
bool load_labels(Model *model, Container *file);
bool load_tree(Model *model, Container *file);
bool load_policy(Model *model, Container *file);
bool load_network(Model *model, Container *file, const char *prefix, Json widths, int32_t tokens,
                  Network *network);
bool load_ngrams(Model *model, Container *file);
bool replay_probes(Model *model, Container *file, const Characters *plain);
