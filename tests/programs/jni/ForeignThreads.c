#define CLASS ForeignThreads
#include "../support/natives.h"

#include <sys/wait.h>

enum { DETACH, DETACH_IN_DESTRUCTOR, ATTACH_IN_DESTRUCTOR, NEVER_DETACH, OWN_SIGNAL_STACK };

static int manner;

static void at_thread_exit(void *task) {
    if (manner == ATTACH_IN_DESTRUCTOR) run(attach(), task);
    (*vm)->DetachCurrentThread(vm);
}

static void *live(void *task) {
    static char signal_stack[32 << 10];
    pthread_key_t key;
    JNIEnv *env;
    pthread_setname_np(pthread_self(), "named by C");
    if (manner == OWN_SIGNAL_STACK) sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    if ((*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, NULL) != JNI_OK) return NULL;
    run(env, task);
    if (manner == DETACH_IN_DESTRUCTOR || manner == ATTACH_IN_DESTRUCTOR) {
        pthread_key_create(&key, at_thread_exit);
        pthread_setspecific(key, task);
    }
    if (manner != DETACH_IN_DESTRUCTOR && manner != NEVER_DETACH) (*vm)->DetachCurrentThread(vm);
    return NULL;
}

NATIVE(void, onThread, jobject task, jint chosen, jlong stack_bytes) {
    manner = chosen;
    on_new_thread(env, live, task, (size_t)stack_bytes);
}

NATIVE(jstring, nativeName) {
    char name[16];
    pthread_getname_np(pthread_self(), name, sizeof name);
    return JNI(NewStringUTF, name);
}

NATIVE(void, enter, jobject lock) { JNI(MonitorEnter, lock); }
NATIVE(jint, detach) { return (*vm)->DetachCurrentThread(vm); }

NATIVE(jint, forkAndExit, jint status) {
    pid_t child = fork();
    if (child == 0) _exit(status);
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}
