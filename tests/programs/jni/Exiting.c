#define CLASS Exiting
#include "../support/natives.h"

#include <semaphore.h>
#include <stdatomic.h>

static atomic_long ticks;
static pthread_t worker;
static sem_t attached, finish;
static jboolean is_destroyed;

/* Each of the two threads may have one call under way. */
static void at_exit(void) {
    long before = ticks;
    usleep(50000);
    SAY("Java %s", ticks - before <= 2 ? "has stopped" : "still runs");
    JNIEnv *env;
    JavaVM *found;
    jsize count;
    SAY("GetEnv %d", (*vm)->GetEnv(vm, (void **)&env, JNI_VERSION_1_8));
    SAY("attach %d", (*vm)->AttachCurrentThread(vm, (void **)&env, NULL));
    SAY("detach %d", (*vm)->DetachCurrentThread(vm));
    if (is_destroyed) {
        JNI_GetCreatedJavaVMs(&found, 1, &count);
        SAY("VMs %d", count);
        sem_post(&finish);
        pthread_join(worker, NULL);
    }
}

/* Like a thread of a pool that a static destructor shuts down. */
static void *work(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&env, NULL);
    sem_post(&attached);
    sem_wait(&finish);
    SAY("the worker's detach %d", (*vm)->DetachCurrentThread(vm));
    return NULL;
}

NATIVE(void, tick) { ticks++; }

NATIVE(void, startWorker) {
    sem_init(&attached, 0, 0);
    sem_init(&finish, 0, 0);
    pthread_create(&worker, NULL, work, NULL);
    sem_wait(&attached);
}

NATIVE(void, watchExit, jboolean will_be_destroyed) {
    is_destroyed = will_be_destroyed;
    atexit(at_exit);
    while (ticks < 10) usleep(1000);
}
