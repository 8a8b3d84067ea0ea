#define CLASS FloatingPoint
#include "../support/natives.h"

#include <xmmintrin.h>

/* Subnormals count as zero, going in and coming out, and results are rounded toward zero. */
enum { OTHER_MODE = 0x0040 | 0x8000 | 0x6000 };

__attribute__((constructor)) static void enter_other_mode(void) { _mm_setcsr(_mm_getcsr() | OTHER_MODE); }

NATIVE(jboolean, callInOtherMode, jobject task) {
    unsigned usual = _mm_getcsr();
    enter_other_mode();
    run(env, task);
    JNI(FindClass, "jni/FloatingPoint$Initialized");
    jboolean is_kept = (_mm_getcsr() & OTHER_MODE) == OTHER_MODE;
    _mm_setcsr(usual);
    return is_kept;
}

static void *run_in_other_mode(void *task) {
    enter_other_mode();
    run(attach(), task);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(void, onThreadInOtherMode, jobject task) { on_new_thread(env, run_in_other_mode, task, 1 << 20); }
