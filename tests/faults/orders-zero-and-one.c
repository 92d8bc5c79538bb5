#include "common.h"

int main(void) {
    start();
    double A[1] = {5}, w[1], work[100];
    magma_int_t iwork[10], found = -1, info;
    calling();
    magma_dsyevdx(MagmaNoVec, MagmaRangeAll, MagmaLower, 0, A, 1, 0, 0, 0, 0, &found, w, work, 100, iwork, 10, &info);
    expect("syevdx of order 0", info == 0 && found == 0);
    for (int vu = 4; vu <= 5; vu++) {
        found = -1;
        magma_dsyevdx(MagmaNoVec, MagmaRangeV, MagmaLower, 1, A, 1, 0, vu, 0, 0, &found, w, work, 100, iwork, 10, &info);
        expect("syevdx of order 1", info == 0 && found == (vu == 5));
    }
    magma_dsyevdx_gpu(MagmaNoVec, MagmaRangeAll, MagmaLower, 0, PUT(A), 1, 0, 0, 0, 0, &found, w, A, 1, work, 100,
                      iwork, 10, &info);
    expect("syevdx_gpu", info == 0 && found == 0);
    expect("trtri_gpu", magma_dtrtri_gpu(MagmaLower, MagmaNonUnit, 0, PUT(A), 1, &info) == 0);
    return wrong;
}
