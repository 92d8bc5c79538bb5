#include "common.h"

int main(void) {
    start();
    /* One column of two rows, in band storage: the row for the fill-in, the diagonal, and the element below it. */
    double A[3] = {0, 1, 4}, *dA = PUT(A);
    magma_int_t ipiv[1] = {0}, info[1] = {0}, *dipiv = PUT(ipiv);
    calling();
    magma_dgbtrf_batched(2, 1, 1, 0, batch(dA), 3, batch(dipiv), PUT(info), 1, queue);
    GET(A, dA);
    GET(ipiv, dipiv);
    expect("gbtrf_batched", ipiv[0] == 2 && A[1] == 4 && A[2] == 0.25);
    return wrong;
}
