#include "common.h"
#include <sys/resource.h>
int main(void) {
    start();
    /* With this leading dimension the routine asks the host for 160 MB, and the process may not grow any more. */
    enum { N = 2, LDA = 10000000 };
    double *A = calloc(LDA + N, sizeof *A), w[N], work[4000];
    magma_int_t iwork[100], count, info;
    if (!A) abort();
    struct rlimit before;
    if (getrlimit(RLIMIT_AS, &before) || setrlimit(RLIMIT_AS, &(struct rlimit){1, before.rlim_max})) abort();
    calling();
    magma_dsyevdx(MagmaVec, MagmaRangeAll, MagmaLower, N, A, LDA, 0, 0, 0, 0, &count, w, work, 4000, iwork, 100, &info);
    /* A thread of OpenBLAS that is still starting asks for memory until it gets some, and exit waits for that thread. */
    setrlimit(RLIMIT_AS, &before);
    expect("syevdx", info == MAGMA_ERR_HOST_ALLOC);
    return wrong;
}
