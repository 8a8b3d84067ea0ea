#define CLASS LocalReferences
#include "../support/natives.h"

#include <stdint.h>

enum { STEPS = 20000, MOST_ALIVE = 200 };

static int by_address(const void *left, const void *right) { return memcmp(left, right, sizeof(jobject)); }

NATIVE(jboolean, replaceAtRandom, jobjectArray numbers, jint alive, jboolean in_frames) {
    static jobject seen[STEPS];
    jobject held[MOST_ALIVE] = {0};
    int values[MOST_ALIVE] = {0}, is_right = 1, distinct = 1;
    jfieldID value = JNI(GetFieldID, JNI(FindClass, "java/lang/Integer"), "value", "I");
    uint32_t random = 1;
    for (int step = 0; step < STEPS; step++) {
        random = random * 1664525 + 1013904223;
        int place = (int)(random >> 16) % alive;
        if (held[place]) is_right &= JNI(GetIntField, held[place], value) == values[place];
        if (in_frames) JNI(PushLocalFrame, 2);
        jobject next = JNI(GetObjectArrayElement, numbers, values[place] = step % 1000);
        JNI(DeleteLocalRef, held[place]);
        seen[step] = held[place] = in_frames ? JNI(PopLocalFrame, next) : next;
    }
    qsort(seen, STEPS, sizeof(jobject), by_address);
    for (int step = 1; step < STEPS; step++) distinct += seen[step] != seen[step - 1];
    return is_right && distinct < STEPS / 10;
}

/* It leaves a free slot below the frames of the task's natives. */
static void *run_above_a_hole(void *task) {
    JNIEnv *env = attach();
    jobject first = JNI(NewLocalRef, task), second = JNI(NewLocalRef, task);
    JNI(DeleteLocalRef, first);
    JNI(DeleteLocalRef, first);
    run(env, task);
    jobject text = JNI(NewStringUTF, "a"), other = JNI(NewStringUTF, "bc");
    SAY("kept %d %d %d", JNI(IsSameObject, second, task), JNI(GetStringLength, text), JNI(GetStringLength, other));
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(void, replaceOnAttachedThread, jobject task) { on_new_thread(env, run_above_a_hole, task, 1 << 20); }

NATIVE(jboolean, dropsWhatAFrameHeld) {
    jobject hole = JNI(NewLocalRef, self);
    JNI(NewLocalRef, self);
    JNI(DeleteLocalRef, hole);
    JNI(PushLocalFrame, 1);
    JNI(CallStaticObjectMethod, self, JNI(GetStaticMethodID, self, "fresh", "()Ljava/lang/Object;"));
    JNI(PopLocalFrame, NULL);
    return JNI(CallStaticBooleanMethod, self, JNI(GetStaticMethodID, self, "isLastCollected", "()Z"));
}
