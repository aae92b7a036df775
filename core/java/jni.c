/* The native methods of textcnn.Core. Java has sized every array. */
#include <jni.h>
#include <stdbool.h>

#include "../include/textcnn.h"

#define METHOD(type, name, ...)                                                                    \
    JNIEXPORT type JNICALL Java_textcnn_Core_##name(                                               \
        JNIEnv *env __attribute__((unused)), jclass core __attribute__((unused)), __VA_ARGS__)
#define MODEL ((textcnn_model *)(intptr_t)model)

METHOD(jlong, open, jbyteArray file) {
    const char *error;
    jbyte *bytes = (*env)->GetByteArrayElements(env, file, NULL);
    if (!bytes) return 0;
    textcnn_model *model =
        textcnn_open((const uint8_t *)bytes, (size_t)(*env)->GetArrayLength(env, file), &error);
    (*env)->ReleaseByteArrayElements(env, file, bytes, JNI_ABORT);
    if (!model) (*env)->ThrowNew(env, (*env)->FindClass(env, "java/io/IOException"), error);
    return (jlong)(intptr_t)model;
}

METHOD(void, close, jlong model) { textcnn_close(MODEL); }

METHOD(jint, count, jlong model, jint list) { return textcnn_count(MODEL, (textcnn_list)list); }

METHOD(jintArray, name, jlong model, jint list, jint index) {
    int32_t length = 0;
    const uint32_t *codes = textcnn_name(MODEL, (textcnn_list)list, index, &length);
    jintArray name = (*env)->NewIntArray(env, length);
    if (name) (*env)->SetIntArrayRegion(env, name, 0, length, (const jint *)codes);
    return name;
}

/* Pins the arrays, or lets them go. The collector waits meanwhile, so Java sends small chunks. */
static bool pin(JNIEnv *env, const jarray *arrays, void **at, int count) {
    for (int i = 0; i < count; i++)
        if (!(at[i] = (*env)->GetPrimitiveArrayCritical(env, arrays[i], NULL))) return false;
    return true;
}

static jint unpin(JNIEnv *env, const jarray *arrays, void **at, int count, jint result) {
    while (count--)
        if (at[count]) (*env)->ReleasePrimitiveArrayCritical(env, arrays[count], at[count], 0);
    return result;
}

/* Returns the result of `call`, in which `at` has the address of each array. */
#define WITH_ARRAYS(call, ...)                                                                     \
    const jarray arrays[] = {__VA_ARGS__};                                                         \
    enum { ARRAYS = sizeof arrays / sizeof *arrays };                                              \
    void *at[ARRAYS] = {0};                                                                        \
    return unpin(env, arrays, at, ARRAYS, pin(env, arrays, at, ARRAYS) ? (call) : TEXTCNN_NO_MEMORY)

METHOD(jint, probabilities, jlong model, jcharArray units, jintArray lengths, jint count,
       jdoubleArray out) {
    WITH_ARRAYS(textcnn_probabilities(MODEL, at[0], 2, at[1], count, at[2]), units, lengths, out);
}

METHOD(jint, predict, jlong model, jcharArray units, jintArray lengths, jint count,
       jintArray answers, jintArray labels, jdoubleArray out) {
    WITH_ARRAYS(textcnn_predict(MODEL, at[0], 2, at[1], count, at[2], at[3], at[4]), units, lengths,
                answers, labels, out);
}

METHOD(jint, explain, jlong model, jcharArray units, jint length, jint label, jdoubleArray figures,
       jlongArray spans) {
    WITH_ARRAYS(textcnn_explain(MODEL, at[0], 2, length, label, TEXTCNN_EXACT, at[1], at[2]), units,
                figures, spans);
}

METHOD(jint, tokenize, jlong model, jcharArray units, jint length, jintArray tokens, jint room) {
    WITH_ARRAYS(textcnn_tokenize(MODEL, at[0], 2, length, at[1], room), units, tokens);
}
