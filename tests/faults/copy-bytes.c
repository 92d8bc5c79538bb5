#include "far.h"

int main(void) {
    start();
    double *dA = far_row(), B[] = {0, 0, 0}, *dB = PUT(B);
    calling();
    magma_dcopymatrix(1, 3, dA, far_apart, dB, 1, queue);
    GET(B, dB);
    expect("copymatrix", B[0] == 1 && B[1] == 2 && B[2] == 3);
    B[2] = 7;
    magma_dsetvector(3, B, 1, dA, far_apart, queue);
    B[2] = 0;
    magma_dgetmatrix(1, 3, dA, far_apart, B, 1, queue);
    expect("setvector and getmatrix", B[2] == 7);
#ifdef EVERY_ROUTINE
    /* This copies 2 GiB, and ends with the second element of the row. */
    enum { n = (1 << 28) + 1 };
    double *copy;
    if (magma_dmalloc(&copy, n) != MAGMA_SUCCESS) abort();
    magma_dcopyvector(n, dA + far_apart - (n - 1), 1, copy, 1, queue);
    magma_dgetvector(1, copy + n - 1, 1, B, 1, queue);
    expect("copyvector", B[0] == 2);
#endif
    return wrong;
}
