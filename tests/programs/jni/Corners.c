#define CLASS Corners
#include "../support/natives.h"

#define BYTES(array) (array ? (const char *)JNI(GetByteArrayElements, array, NULL) : NULL)

static char scratch[4 << 20] __attribute__((aligned(8)));

NATIVE(jstring, decode, jbyteArray text) { return JNI(NewStringUTF, BYTES(text)); }

NATIVE(jobjectArray, copies__Ljava_lang_String_2, jstring text) {
    jobjectArray all = JNI(NewObjectArray, 5, JNI(GetObjectClass, text), NULL);
    jsize length = JNI(GetStringLength, text);
    const char *utf = JNI(GetStringUTFChars, text, NULL);
    if (strlen(utf) == (size_t)JNI(GetStringUTFLength, text)) JNI(SetObjectArrayElement, all, 0, JNI(NewStringUTF, utf));
    JNI(ReleaseStringUTFChars, text, utf);
    const jchar *units = JNI(GetStringChars, text, NULL);
    JNI(SetObjectArrayElement, all, 1, JNI(NewString, units, length));
    JNI(ReleaseStringChars, text, units);
    units = JNI(GetStringCritical, text, NULL);
    memcpy(scratch, units, 2 * (size_t)length);
    JNI(ReleaseStringCritical, text, units);
    JNI(SetObjectArrayElement, all, 2, JNI(NewString, (jchar *)scratch, length));
    memset(scratch, 1, sizeof scratch);
    JNI(GetStringRegion, text, 0, length, (jchar *)scratch);
    JNI(SetObjectArrayElement, all, 3, JNI(NewString, (jchar *)scratch, length));
    JNI(GetStringUTFRegion, text, 0, length, scratch);
    JNI(SetObjectArrayElement, all, 4, JNI(NewStringUTF, scratch));
    return all;
}

NATIVE(jlongArray, copies___3J, jlongArray numbers) {
    jsize length = JNI(GetArrayLength, numbers);
    jlongArray copy = JNI(NewLongArray, length);
    JNI(GetLongArrayRegion, numbers, 1, length - 1, (jlong *)scratch);
    JNI(SetLongArrayRegion, copy, 0, length - 1, (jlong *)scratch);
    jlong *elements = JNI(GetLongArrayElements, numbers, NULL);
    for (jsize i = 0; i < length; i++) elements[i] ^= i;
    JNI(ReleaseLongArrayElements, numbers, elements, 0);
    return copy;
}

NATIVE(jstring, region, jstring text, jint start, jint count) {
    JNI(GetStringUTFRegion, text, start, count, scratch);
    return JNI(ExceptionCheck) ? NULL : JNI(NewStringUTF, scratch);
}

NATIVE(jclass, find, jstring name) { return JNI(FindClass, JNI(GetStringUTFChars, name, NULL)); }
NATIVE(void, throwNew, jclass type, jbyteArray message) { JNI(ThrowNew, type, BYTES(message)); }
NATIVE(jobject, buffer, jlong capacity) { return JNI(NewDirectByteBuffer, scratch, capacity); }

NATIVE(jobjectArray, filled, jint length, jobject element) {
    return JNI(NewObjectArray, length, JNI(GetObjectClass, element), element);
}

NATIVE(void, cleanUpWhilePending, jobject thrower, jintArray numbers) {
    jint *elements = JNI(GetIntArrayElements, numbers, NULL);
    jobject global = JNI(NewGlobalRef, thrower);
    JNI(MonitorEnter, numbers);
    JNI(PushLocalFrame, 1);
    run(env, thrower);
    elements[0] = 2;
    JNI(PopLocalFrame, NULL);
    JNI(MonitorExit, numbers);
    JNI(DeleteGlobalRef, global);
    JNI(ReleaseIntArrayElements, numbers, elements, 0);
}
