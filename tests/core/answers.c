/* answers MODEL < TEXTS: for each line of UTF-32 in hex, the reason, the label, the probabilities
 * and the spans. It uses only textcnn.h, and is built for other processors. */
#include <stdio.h>
#include <stdlib.h>

#include "../../core/include/textcnn.h"

int main(int count, char **arguments) {
    static uint8_t file[4000000];
    static uint32_t codes[4000];
    static textcnn_span spans[4000];
    const char *error = "usage: answers MODEL";
    textcnn_model *model =
        count < 2
            ? NULL
            : textcnn_open(file, fread(file, 1, sizeof file, fopen(arguments[1], "rb")), &error);
    if (!model) return fprintf(stderr, "%s\n", error);
    for (int32_t length; scanf("%d", &length) == 1; puts("")) {
        int32_t labels[200];
        double probabilities[200];
        textcnn_answer answer;
        textcnn_explanation why;
        for (int32_t at = 0; at < length; at++)
            if (scanf("%x", &codes[at]) != 1) return 1;
        textcnn_predict(model, codes, 4, &length, 1, &answer, labels, probabilities);
        int32_t found =
            textcnn_explain(model, codes, 4, length, labels[0], TEXTCNN_EXACT, &why, spans);
        printf("%d %d", answer.reason, labels[0]);
        for (int32_t at = 0; at < textcnn_count(model, TEXTCNN_LABELS); at++)
            printf(" %.9f", probabilities[at]);
        for (int32_t at = 0; at < found; at++)
            printf(" %d %d %.9f", spans[at].start, spans[at].end, spans[at].score);
    }
    textcnn_close(model);
}
