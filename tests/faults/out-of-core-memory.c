#include "common.h"
#include <unistd.h>
void magma_cpu_set_free_bytes(size_t bytes) __attribute__((weak));
enum { N = 1100, WORK = N * 512 };
static double A[N * N], work[WORK], tau[N];

/* A is 4 times the identity, with a 3 below the first element and beside it. */
static double *matrix(void) {
    for (int i = 0; i < N * N; i++) A[i] = i % (N + 1) == 0 ? 4 : i == 1 || i == N ? 3 : 0;
    return A;
}

int main(void) {
    start();
    magma_int_t pivots[N], info;
    /* The emulator can shrink its memory. On a GPU, the program takes nearly all of it. */
    void *taken;
    if (magma_cpu_set_free_bytes) magma_cpu_set_free_bytes(100000);
    else for (size_t bytes = 1UL << 40; bytes > 100000; bytes /= 2) while (magma_malloc(&taken, bytes) == 0) {}
    calling();
    alarm(20); /* Two of these never end on stock MAGMA. */
    expect("getrf", magma_dgetrf(N, N, matrix(), N, pivots, &info) == 0 && A[1] == 0.75);
    expect("potrf", magma_dpotrf(MagmaLower, N, matrix(), N, &info) == 0 && A[1] == 1.5);
    expect("geqrf", magma_dgeqrf(N, N, matrix(), N, tau, work, WORK, &info) == 0 && A[0] == -5);
    return wrong;
}
