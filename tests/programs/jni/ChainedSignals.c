#define CLASS ChainedSignals
#include "../support/natives.h"

#include <setjmp.h>
#include <sys/mman.h>

static sigjmp_buf escape;
static volatile int caught, blocks_own, blocks_asked, pipes;
static int *volatile nowhere;

static void jump_out(int signal) {
    /* More than a signal stack commonly has. */
    volatile char scratch[48 << 10];
    for (size_t i = 0; i < sizeof scratch; i += 1024) scratch[i] = 0;
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    caught = signal;
    blocks_own = sigismember(&mask, signal);
    blocks_asked = sigismember(&mask, SIGUSR1);
    siglongjmp(escape, 1);
}

static void count_pipe(int signal) { pipes++; }

NATIVE(void, install) {
    struct sigaction action = {.sa_handler = jump_out};
    sigaddset(&action.sa_mask, SIGUSR1);
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGILL, &action, NULL);
    action.sa_flags = SA_NODEFER;
    sigaction(SIGFPE, &action, NULL);
    action.sa_flags = SA_RESETHAND;
    sigaction(SIGBUS, &action, NULL);
    signal(SIGPIPE, count_pipe);
}

static void load_null(void) { caught = *nowhere; }
static void invalid_instruction(void) { __builtin_trap(); }
static void arithmetic(void) { raise(SIGFPE); }
static void past_end_of_file(void) { caught = *(int *)mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0); }

static void survive(void (*fault)(void)) {
    if (!sigsetjmp(escape, 1)) fault();
    struct sigaction now;
    sigaction(caught, NULL, &now);
    SAY("caught %d, blocking %d %d, still handled %d", caught, blocks_own, blocks_asked, now.sa_handler == jump_out);
}

NATIVE(void, provoke) {
    survive(load_null);
    survive(load_null);
    survive(invalid_instruction);
    survive(arithmetic);
    survive(past_end_of_file);
    raise(SIGPIPE);
    /* The VM disregards these two, whatever the library asks for. */
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    raise(SIGPIPE);
    raise(SIGXFSZ);
    SAY("pipes %d", pipes);
}
