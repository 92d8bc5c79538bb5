#include "common.h"

int main(void) {
    start();
    double A[4] = {3, 4, 0, 50}, tau[2], work[1000];
    magma_int_t jpvt[2] = {1, 0}, info;
    calling();
    magma_dgeqp3(2, 2, A, 2, jpvt, tau, work, 1000, &info);
    expect("geqp3", info == 0 && jpvt[0] == 1 && fabs(fabs(A[2]) - 40) < 1e-13 && fabs(fabs(A[3]) - 30) < 1e-13);
    return wrong;
}
