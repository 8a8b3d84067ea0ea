/* What the C halves of the test programs share. Each defines CLASS, as it stands in its functions' names. */
#define _GNU_SOURCE
#include <jni.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)
#define JOIN(class, name) Java_jni_##class##_##name
#define NAME(class, name) JOIN(class, name)
#define NATIVE(type, name, ...) JNIEXPORT type NAME(CLASS, name)(JNIEnv * env, jclass self __VA_OPT__(, ) __VA_ARGS__)

/* It prints at once, so that its lines keep their place among Java's. */
#define SAY(pattern, ...) dprintf(STDOUT_FILENO, pattern "\n" __VA_OPT__(, ) __VA_ARGS__)

static JavaVM *vm;

JNIEXPORT jint JNI_OnLoad(JavaVM *loading, void *reserved) {
    vm = loading;
    return JNI_VERSION_1_8;
}

static inline JNIEnv *attach(void) {
    JNIEnv *env = NULL;
    (*vm)->AttachCurrentThread(vm, (void **)&env, NULL);
    return env;
}

static inline void run(JNIEnv *env, jobject task) {
    JNI(CallVoidMethod, task, JNI(GetMethodID, JNI(GetObjectClass, task), "run", "()V"));
}

/* Runs `body` on a new thread, which gets a global reference to the task, and waits for it. */
static inline void on_new_thread(JNIEnv *env, void *(*body)(void *), jobject task, size_t stack_bytes) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    pthread_create(&thread, &attributes, body, JNI(NewGlobalRef, task));
    pthread_join(thread, NULL);
}
