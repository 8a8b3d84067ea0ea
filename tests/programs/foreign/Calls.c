#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <unistd.h>

struct mixed {
    double real;
    int whole;
};
struct pair {
    float x, y;
    double z;
};
struct large {
    long words[5];
};
struct odd {
    char bytes[3];
};

int subtract(int a, int b) { return a - b; }

int8_t narrow(int8_t a, int16_t b, uint16_t c, _Bool d) { return (int8_t)(a + b + c + d); }

float scale(float a, long b, double c) { return (float)(a * (double)b + c); }

double many(long a, long b, long c, long d, long e, long f, long g, double p, double q, double r, double s, double t,
            double u, double v, double w, float x, int h) {
    return (double)(a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + h) + p + 2 * q + r + s + t + u + v + 3 * w + x;
}

struct mixed swap(struct mixed it) { return (struct mixed){it.whole, (int)it.real}; }

struct pair rotate(struct pair it) { return (struct pair){it.y, (float)it.z, it.x}; }

struct large shift(int by, struct large it) {
    for (int i = 0; i < 5; i++) it.words[i] += by * i;
    return it;
}

struct odd reverse(struct odd it) { return (struct odd){{it.bytes[2], it.bytes[1], it.bytes[0]}}; }

double sum(int pairs, ...) {
    va_list rest;
    va_start(rest, pairs);
    double total = 0;
    while (pairs-- > 0) {
        int factor = va_arg(rest, int);
        total += factor * va_arg(rest, double);
    }
    va_end(rest);
    return total;
}

int fail(int number) {
    errno = number;
    return -1;
}

long increment(int *cells, int count) {
    long total = 0;
    for (int i = 0; i < count; i++) total += cells[i]++;
    return total;
}

int call(int (*back)(int, int), int a) { return back(a, 1); }

static int (*called_back)(int, int);

static void *repeat(void *total) {
    for (int i = 0; i < 100; i++) *(int *)total += called_back(i, 2);
    return NULL;
}

int call_on_threads(int (*back)(int, int)) {
    pthread_t threads[3];
    int totals[3] = {0};
    called_back = back;
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, repeat, &totals[i]);
    for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
    return totals[0] + totals[1] + totals[2];
}

/* Returns once another thread has set the second cell. */
int linger(volatile int *cells) {
    cells[0] = 1;
    while (!cells[1]) usleep(1000);
    return cells[1];
}
