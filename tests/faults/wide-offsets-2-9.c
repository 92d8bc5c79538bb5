#include "far.h"
/* tests/sizes does this for every routine. */
int main(void) {
    start();
    double *dA = far_row(), B[] = {1, 10, 100}, C[] = {0}, *dC = PUT(C);
    calling();
    magmablas_dgemm(MagmaNoTrans, MagmaNoTrans, 1, 1, 3, 1, dA, far_apart, PUT(B), 3, 1, dC, 1, queue);
    GET(C, dC);
    expect("gemm", C[0] == 321);
    return wrong;
}
