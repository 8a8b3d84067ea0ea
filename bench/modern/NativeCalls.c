#include <jni.h>

int add(int a, int b) { return a + b; }

int call_back(int (*back)(int, int), int count) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum = back(sum, i);
    return sum;
}

JNIEXPORT jint JNICALL Java_NativeCalls_addInC(JNIEnv *env, jclass type, jint a, jint b) {
    (void)env, (void)type;
    return a + b;
}
