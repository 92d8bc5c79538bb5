#include "far.h"
/* tests/sizes does this for every routine. */
int main(void) {
    start();
    double *dA = far_row(), B[] = {0, 0, 0}, *dB = PUT(B);
    calling();
    magmablas_dtranspose(1, 3, dA, far_apart, dB, 3, queue);
    GET(B, dB);
    expect("transpose", B[0] == 1 && B[1] == 2 && B[2] == 3);
    double C[] = {0, 0, 0}, *dC = PUT(C);
    magmablas_dswap(3, dA, far_apart, dC, 1, queue);
    GET(C, dC);
    expect("swap", C[0] == 1 && C[1] == 2 && C[2] == 3);
    return wrong;
}
