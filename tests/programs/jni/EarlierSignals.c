#define CLASS EarlierSignals
#include "../support/natives.h"

#include <sys/mman.h>

static char *page;
static volatile int faults;

static void block_all(void) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
}

static void mend(int signal, siginfo_t *details, void *context) {
    if (details->si_addr != page) _exit(70);
    faults++;
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}

__attribute__((constructor)) static void before_the_vm(void) {
    struct sigaction action = {.sa_sigaction = mend, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGILL, &action, NULL);
    /* Whatever runs the tests may ignore these, and then the VM would too. */
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_DFL);
    block_all();
}

static void show_mask(const char *label) {
    int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGHUP, SIGINT, SIGTERM, SIGQUIT, SIGUSR1, SIGPIPE};
    char blocked[sizeof signals / sizeof *signals + 1] = "";
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    for (size_t i = 0; i < sizeof blocked - 1; i++) blocked[i] = sigismember(&mask, signals[i]) ? 'x' : '.';
    SAY("%s blocks %s", label, blocked);
}

static void *run_masked(void *task) {
    block_all();
    run(attach(), task);
    (*vm)->DetachCurrentThread(vm);
    show_mask("detached");
    return NULL;
}

NATIVE(void, showMask, jstring label) { show_mask(JNI(GetStringUTFChars, label, NULL)); }
NATIVE(void, blockAll) { block_all(); }
NATIVE(void, onMaskedThread, jobject task) { on_new_thread(env, run_masked, task, 1 << 20); }

NATIVE(jint, touchGuardedPage) {
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(volatile char *)page = 1;
    return faults;
}

NATIVE(void, send, jstring name) {
    char letter = *JNI(GetStringUTFChars, name, NULL);
    kill(getpid(), letter == 'T' ? SIGTERM : letter == 'I' ? SIGINT : SIGHUP);
}
