#define CLASS JdkLibraries
#include "../support/natives.h"

jstring JNU_NewStringPlatform(JNIEnv *env, const char *text);

NATIVE(jstring, viaLibjava) { return JNU_NewStringPlatform(env, "yes"); }
