#define CLASS Lookups
#include "../support/natives.h"

#define TEXT(string) JNI(GetStringUTFChars, string, NULL)

NATIVE(jobject, method, jclass type, jstring name, jstring descriptor, jboolean is_static) {
    jmethodID id = (is_static ? (*env)->GetStaticMethodID : (*env)->GetMethodID)(env, type, TEXT(name), TEXT(descriptor));
    return id ? JNI(ToReflectedMethod, type, id, is_static) : NULL;
}

NATIVE(jobject, field, jclass type, jstring name, jstring descriptor, jboolean is_static) {
    jfieldID id = (is_static ? (*env)->GetStaticFieldID : (*env)->GetFieldID)(env, type, TEXT(name), TEXT(descriptor));
    return id ? JNI(ToReflectedField, type, id, is_static) : NULL;
}

NATIVE(jint, call, jobject receiver, jclass type, jboolean virtually) {
    jmethodID id = JNI(GetMethodID, type, "f", "()I");
    return virtually ? JNI(CallIntMethod, receiver, id) : JNI(CallNonvirtualIntMethod, receiver, type, id);
}
