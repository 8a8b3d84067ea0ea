#include <jni.h>

static jint first(JNIEnv *env, jclass type) {
    (void)env, (void)type;
    return 1;
}

static jint second(JNIEnv *env, jclass type) {
    (void)env, (void)type;
    return 2;
}

JNIEXPORT jint JNICALL Java_jni_HotCalls_which(JNIEnv *env, jclass type) { return first(env, type); }

JNIEXPORT void JNICALL Java_jni_HotCalls_rebind(JNIEnv *env, jclass type, jboolean registers) {
    JNINativeMethod method = {"which", "()I", (void *)second};
    if (registers) (*env)->RegisterNatives(env, type, &method, 1);
    else (*env)->UnregisterNatives(env, type);
}

JNIEXPORT jfloat JNICALL Java_jni_HotCalls_mix(JNIEnv *env, jobject self, jfloat a, jbyte b, jdouble c, jintArray d,
                                               jlong e) {
    (void)self;
    return (jfloat)(a + b * c + (d ? (*env)->GetArrayLength(env, d) : -1) + (double)e);
}

JNIEXPORT jbyte JNICALL Java_jni_HotCalls_narrow(JNIEnv *env, jclass type, jint value) {
    (void)env, (void)type;
    return (jbyte)value;
}

/* Calls back, which may move the arguments, and leaves a frame of local references unpopped. */
JNIEXPORT jobject JNICALL Java_jni_HotCalls_pick(JNIEnv *env, jclass type, jobject a, jint index, jobject b,
                                                 jobject c) {
    (*env)->PushLocalFrame(env, 4);
    (*env)->CallStaticVoidMethod(env, type, (*env)->GetStaticMethodID(env, type, "meanwhile", "()V"));
    if ((*env)->ExceptionCheck(env)) return a;
    return index == 0 ? a : index == 1 ? (*env)->NewLocalRef(env, b) : c;
}
