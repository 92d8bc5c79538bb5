#include "common.h"

int main(void) {
    start();
    double A[9] = {1, NAN, 1, 0, 2, 1, 0, 0, 3}, *dA = PUT(A), w[3], work[1000];
    magma_int_t iwork[100], found, info;
    calling();
    magma_dsyevdx(MagmaNoVec, MagmaRangeV, MagmaLower, 3, A, 3, 0, 9, 0, 0, &found, w, work, 1000, iwork, 100, &info);
    expect("syevdx", info == -5);
    magma_dsyevdx_gpu(MagmaNoVec, MagmaRangeV, MagmaLower, 3, dA, 3, 0, 9, 0, 0, &found, w, A, 3, work, 1000, iwork,
                      100, &info);
    expect("syevdx_gpu", info == -5);
    return wrong;
}
