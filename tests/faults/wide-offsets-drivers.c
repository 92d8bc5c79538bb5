#include "far.h"
/* The sweep's `far` cases do this for every driver. */
int main(void) {
    start();
    /* A is the diagonal matrix (2, 4, 8) on the host, with its columns `far_apart`. */
    double *A = sparse_host_memory(sizeof *A * (2 * (size_t)far_apart + 64));
    for (int j = 0; j < 3; j++) A[j + (size_t)j * far_apart] = 2 << j;
    /* The constraint B x = d fixes the last unknown. */
    double B[] = {0, 0, 1}, c[] = {2, 8, 0}, d[] = {3}, x[3], work[10000];
    magma_int_t info;
    calling();
    magma_dgglse(3, 3, 1, A, far_apart, B, 1, c, d, x, work, 10000, &info);
    expect("dgglse", info == 0 && x[0] == 1 && x[1] == 2 && x[2] == 3);
    return wrong;
}
