#include "common.h"

int main(void) {
    start();
    /* Once the first column is taken, the third has ten times as much left as the second. */
    double A[9] = {2, 0, 0, 1, 1e-10, 0, 1, 0, 1e-9}, tau[3] = {0}, work[1000] = {0};
    magma_int_t jpvt[3] = {0}, info;
    calling();
    magma_dgeqp3_gpu(3, 3, PUT(A), 3, jpvt, PUT(tau), PUT(work), 1000, &info);
    expect("geqp3_gpu", info == 0 && jpvt[0] == 1 && jpvt[1] == 3 && jpvt[2] == 2);
    return wrong;
}
