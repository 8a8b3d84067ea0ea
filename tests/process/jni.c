/* The native half of Jni.java. */
#include <jni.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(, ) __VA_ARGS__)
#define NATIVE(type, name, ...) JNIEXPORT type JNICALL Java_Jni_##name(JNIEnv *env, jclass self, ##__VA_ARGS__)

static JavaVM *vm;
static jclass jni_class;

static jstring format(JNIEnv *env, const char *pattern, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    return JNI(NewStringUTF, text);
}

static void call_static(JNIEnv *env, const char *name) {
    JNI(CallStaticVoidMethod, jni_class, JNI(GetStaticMethodID, jni_class, name, "()V"));
}

static jint registered(JNIEnv *env, jclass self) { return JNI(GetVersion) >= JNI_VERSION_10; }

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *loading, void *reserved) {
    JNIEnv *env;
    vm = loading;
    (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8);
    jni_class = JNI(NewGlobalRef, JNI(FindClass, "Jni"));
    JNINativeMethod method = {"registered", "()I", (void *)registered};
    return JNI(RegisterNatives, jni_class, &method, 1) == JNI_OK ? JNI_VERSION_1_8 : JNI_ERR;
}

NATIVE(jstring, echo, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f, jdouble d, jobject l,
       jdouble d2, jdouble d3, jdouble d4, jdouble d5, jdouble d6, jdouble d7, jfloat f8, jint last) {
    jmethodID id = JNI(GetStaticMethodID, self, "describe", "(ZBCSIJFDLjava/lang/Object;DDDDDDFI)Ljava/lang/String;");
    jstring variadic = JNI(CallStaticObjectMethod, self, id, z, b, c, s, i, j, f, d, l, d2, d3, d4, d5, d6, d7, f8, last);
    jvalue values[] = {{.z = z},  {.b = b},  {.c = c},  {.s = s},  {.i = i},  {.j = j},  {.f = f},  {.d = d},   {.l = l},
                       {.d = d2}, {.d = d3}, {.d = d4}, {.d = d5}, {.d = d6}, {.d = d7}, {.f = f8}, {.i = last}};
    jstring array = JNI(CallStaticObjectMethodA, self, id, values);
    jmethodID concat = JNI(GetMethodID, JNI(GetObjectClass, array), "concat", "(Ljava/lang/String;)Ljava/lang/String;");
    return JNI(CallObjectMethod, variadic, concat, array);
}

NATIVE(jbyte, narrow, jint value) { return (jbyte)value; }
NATIVE(jfloat, half__F, jfloat value) { return value / 2; }
NATIVE(jdouble, half__D, jdouble value) { return value / 2; }
NATIVE(jint, 00024Lazy_answer) { return 42; }

#define ADD(Type, name, descriptor, amount)                                        \
    do {                                                                           \
        jfieldID id = JNI(GetFieldID, jni_class, name, descriptor);                \
        JNI(Set##Type##Field, self, id, JNI(Get##Type##Field, self, id) + amount); \
    } while (0)

NATIVE(void, fillFields) {
    ADD(Boolean, "z", "Z", 1);
    ADD(Byte, "b", "B", -1);
    ADD(Char, "c", "C", 'c');
    ADD(Short, "s", "S", -300);
    ADD(Int, "i", "I", 70000);
    ADD(Long, "j", "J", (1LL << 50));
    ADD(Float, "f", "F", 0.25f);
    ADD(Double, "d", "D", -0.125);
    JNI(SetObjectField, self, JNI(GetFieldID, jni_class, "l", "Ljava/lang/Object;"), self);
    jfieldID counter = JNI(GetStaticFieldID, jni_class, "counter", "J");
    JNI(SetStaticLongField, jni_class, counter, JNI(GetStaticLongField, jni_class, counter) - 3);
    jfieldID label = JNI(GetStaticFieldID, jni_class, "label", "Ljava/lang/String;");
    JNI(SetStaticObjectField, jni_class, label, JNI(NewStringUTF, "set"));
}

NATIVE(jstring, dispatch, jobject object) {
    jclass derived = JNI(GetObjectClass, object), base = JNI(GetSuperclass, derived);
    jclass named = JNI(FindClass, "Jni$Named");
    jmethodID level = JNI(GetMethodID, base, "level", "()I");
    jstring name = JNI(CallObjectMethod, object, JNI(GetMethodID, derived, "name", "()Ljava/lang/String;"));
    return format(env, "%d %d %d %d %d %d %d", JNI(CallIntMethod, object, level),
                  JNI(CallNonvirtualIntMethod, object, base, level), JNI(GetStringLength, name),
                  JNI(IsAssignableFrom, derived, named), JNI(IsAssignableFrom, base, derived),
                  JNI(IsInstanceOf, NULL, base), JNI(GetSuperclass, named) == NULL);
}

NATIVE(jobject, construct) { return JNI(NewObject, self, JNI(GetMethodID, self, "<init>", "(ID)V"), 6, 0.5); }

NATIVE(jstring, strings, jstring text) {
    jchar units[64];
    char region[32];
    jsize length = JNI(GetStringLength, text);
    const char *utf = JNI(GetStringUTFChars, text, NULL);
    jstring copy = JNI(NewStringUTF, utf);
    units[0] = (jchar)strlen(utf);
    units[1] = (jchar)JNI(GetStringUTFLength, text);
    JNI(ReleaseStringUTFChars, text, utf);
    JNI(GetStringUTFRegion, text, 1, 3, region);
    units[2] = (jchar)strlen(region);
    const jchar *chars = JNI(GetStringChars, copy, NULL);
    units[3] = chars[1];
    JNI(ReleaseStringChars, copy, chars);
    chars = JNI(GetStringCritical, copy, NULL);
    units[4] = chars[3];
    JNI(ReleaseStringCritical, copy, chars);
    JNI(GetStringRegion, copy, 0, length, units + 5);
    return JNI(NewString, units, 5 + length);
}

NATIVE(jintArray, arrays, jintArray numbers) {
    jint *elements = JNI(GetIntArrayElements, numbers, NULL);
    elements[0] = 10;
    JNI(ReleaseIntArrayElements, numbers, elements, JNI_COMMIT);
    elements[1] = 20;
    JNI(ReleaseIntArrayElements, numbers, elements, JNI_ABORT);
    elements = JNI(GetPrimitiveArrayCritical, numbers, NULL);
    elements[3] = 40;
    JNI(ReleasePrimitiveArrayCritical, numbers, elements, 0);
    jint tail[2];
    JNI(GetIntArrayRegion, numbers, 2, 2, tail);
    jintArray result = JNI(NewIntArray, JNI(GetArrayLength, numbers) - 1);
    JNI(SetIntArrayRegion, result, 1, 2, tail);
    return result;
}

NATIVE(jobjectArray, objectArray, jobject element) {
    jobjectArray array = JNI(NewObjectArray, 3, JNI(FindClass, "java/lang/String"), JNI(NewStringUTF, "fill"));
    JNI(SetObjectArrayElement, array, 0, element);
    if (JNI(ExceptionCheck)) return NULL;
    JNI(SetObjectArrayElement, array, 2, JNI(GetObjectArrayElement, array, 0));
    return array;
}

NATIVE(jstring, references, jobject kept) {
    jobject global = JNI(NewGlobalRef, kept);
    jweak alive = JNI(NewWeakGlobalRef, kept);
    jobject doomed = JNI(AllocObject, self);
    jweak dead = JNI(NewWeakGlobalRef, doomed);
    JNI(DeleteLocalRef, doomed);
    JNI(PushLocalFrame, 5000);
    jstring first = JNI(NewStringUTF, "first");
    for (int i = 0; i < 4000; i++) JNI(NewLocalRef, kept);
    for (int i = 0; i < 1000000; i++) JNI(DeleteLocalRef, JNI(NewLocalRef, kept));
    call_static(env, "collect");
    first = JNI(PopLocalFrame, first);
    jstring result = format(env, "%d %d %d %d types %d %d %d", JNI(IsSameObject, global, kept),
                            JNI(IsSameObject, alive, kept), JNI(IsSameObject, dead, NULL), JNI(GetStringLength, first),
                            JNI(GetObjectRefType, kept), JNI(GetObjectRefType, global), JNI(GetObjectRefType, alive));
    JNI(DeleteGlobalRef, global);
    JNI(DeleteWeakGlobalRef, alive);
    JNI(DeleteWeakGlobalRef, dead);
    return result;
}

NATIVE(void, provoke, jint which) {
    jint numbers[4];
    jchar units[4];
    JNINativeMethod not_native = {"collect", "()V", (void *)registered};
    switch (which) {
    case 0: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "from C"); break;
    case 1: call_static(env, "fail"); break;
    case 2: JNI(FindClass, "no/Such"); break;
    case 3: JNI(GetIntArrayRegion, JNI(NewIntArray, 2), 1, 2, numbers); break;
    case 4: JNI(GetMethodID, self, "collect", "()V"); break;
    case 5: JNI(GetFieldID, self, "i", "J"); break;
    case 6: JNI(GetStringRegion, JNI(NewStringUTF, "ab"), -1, 1, units); break;
    case 7: JNI(AllocObject, JNI(FindClass, "java/lang/Number")); break;
    case 8: JNI(NewByteArray, -1); break;
    case 9: JNI(MonitorExit, JNI(NewStringUTF, "unlocked")); break;
    case 10: JNI(RegisterNatives, self, &not_native, 1); break;
    }
}

NATIVE(jstring, swallow) {
    call_static(env, "fail");
    jboolean pending = JNI(ExceptionCheck);
    jthrowable thrown = JNI(ExceptionOccurred);
    JNI(ExceptionClear);
    JNI(Throw, thrown);
    jboolean same = JNI(IsSameObject, thrown, JNI(ExceptionOccurred));
    JNI(ExceptionClear);
    return format(env, "%d %d %d", pending, same, JNI(ExceptionCheck));
}

NATIVE(jboolean, locking, jobject lock) {
    jclass thread = JNI(FindClass, "java/lang/Thread");
    jmethodID holds = JNI(GetStaticMethodID, thread, "holdsLock", "(Ljava/lang/Object;)Z");
    JNI(MonitorEnter, lock);
    jboolean held = JNI(CallStaticBooleanMethod, thread, holds, lock) && JNI(CallStaticBooleanMethod, thread, holds, self);
    return JNI(MonitorExit, lock) == JNI_OK && held;
}

NATIVE(jdouble, addLocked, jdouble amount) {
    if (amount < 0) return JNI(ThrowNew, JNI(FindClass, "java/lang/IllegalArgumentException"), "negative");
    jfieldID total = JNI(GetStaticFieldID, self, "total", "D");
    jdouble sum = JNI(GetStaticDoubleField, self, total) + amount;
    JNI(SetStaticDoubleField, self, total, sum);
    return sum;
}

NATIVE(jobject, buffer, jobject direct) {
    static char memory[8];
    memcpy(memory, JNI(GetDirectBufferAddress, direct), sizeof memory);
    return JNI(NewDirectByteBuffer, memory + 2, JNI(GetDirectBufferCapacity, direct) - 2);
}

static void *attached(void *result) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_1_8, "from C", NULL};
    if ((*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8) != JNI_EDETACHED) return NULL;
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, &arguments);
    jmethodID id = JNI(GetStaticMethodID, jni_class, "threadInfo", "()Ljava/lang/String;");
    jobject info = JNI(CallStaticObjectMethod, jni_class, id);
    call_static(env, "collect");
    *(jobject *)result = JNI(NewGlobalRef, info);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(jstring, fromAttachedThread) {
    pthread_t thread;
    jobject result = NULL;
    pthread_create(&thread, NULL, attached, &result);
    pthread_join(thread, NULL);
    return result;
}

NATIVE(jobject, reflect, jobject method, jobject field) {
    jobjectArray all = JNI(NewObjectArray, 3, JNI(FindClass, "java/lang/Object"), JNI(GetModule, JNI(GetObjectClass, field)));
    JNI(SetObjectArrayElement, all, 0, JNI(ToReflectedMethod, self, JNI(FromReflectedMethod, method), JNI_TRUE));
    JNI(SetObjectArrayElement, all, 1, JNI(ToReflectedField, self, JNI(FromReflectedField, field), JNI_TRUE));
    return all;
}

NATIVE(jclass, define, jobject loader, jbyteArray array) {
    jbyte *bytes = JNI(GetByteArrayElements, array, NULL);
    jclass defined = JNI(DefineClass, "Defined", loader, bytes, JNI(GetArrayLength, array));
    JNI(ReleaseByteArrayElements, array, bytes, JNI_ABORT);
    return defined;
}

NATIVE(void, unregister) { JNI(UnregisterNatives, self); }

JNIEXPORT void JNICALL Java_Scenarios_crash(JNIEnv *env, jclass self, jlong address) { *(volatile int *)address = 0; }

JNIEXPORT jint JNICALL Java_Scenarios_recurse(JNIEnv *env, jclass self, jint depth) {
    volatile char frame[256] = {0};
    return depth == 0 ? 0 : Java_Scenarios_recurse(env, self, depth - 1) + frame[0];
}
