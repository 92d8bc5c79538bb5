#include "far.h"
/* The sweep's `far` cases do this for every driver. */
int main(void) {
    start();
    /* A is the diagonal matrix (2, 4, 8) on the host, with its columns `far_apart`. */
    double *A = sparse_host_memory(sizeof *A * (2 * (size_t)far_apart + 64));
    for (int j = 0; j < 3; j++) A[j + (size_t)j * far_apart] = 2 << j;
    magma_int_t info;
    calling();
    magma_dtrtri(MagmaLower, MagmaNonUnit, 3, A, far_apart, &info);
    expect("dtrtri", info == 0 && A[0] == 0.5 && A[2 + 2 * (size_t)far_apart] == 0.125);
    return wrong;
}
