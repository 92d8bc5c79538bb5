#include "common.h"

int main(void) {
    start();
    /* One column of two rows, in band storage: the row for the fill-in, the diagonal, and the element below it. */
    double A[3] = {0, 1, 4}, *dA = PUT(A);
    magma_int_t ipiv[1] = {0}, info, *dipiv = PUT(ipiv);
    calling();
    magma_dgbtf2_native(2, 1, 1, 0, dA, 3, dipiv, &info, queue);
    magma_queue_sync(queue);
    GET(ipiv, dipiv);
    expect("gbtf2_native is right or refuses", info < 0 || ipiv[0] == 2);
    return wrong;
}
