#include "common.h"
enum { nrhs = 200000, n = 300 };

int main(void) {
    start();
    static double B[2 * nrhs];
    double A[2] = {3, 4}, size;
    for (int j = 0; j < nrhs; j++) B[2 * j] = 6, B[2 * j + 1] = 8;
    magma_int_t info;
    calling();
    magma_dgels(MagmaNoTrans, 2, 1, nrhs, A, 2, B, 2, &size, -1, &info);
    magma_dgels(MagmaNoTrans, 2, 1, nrhs, A, 2, B, 2, malloc(size * sizeof size), size, &info);
    expect("gels", info == 0 && fabs(B[2 * nrhs - 2] - 2) < 1e-14);
#ifdef EVERY_ROUTINE
    magma_dgeqlf(3, 0, A, 3, B, &size, -1, &info);
    expect("geqlf", magma_dgeqlf(3, 0, A, 3, B, &size, size, &info) == 0);
    static double C[n * n], D[n * n], w[n];
    for (int i = 0; i < n; i++) C[i * (n + 1)] = 4, D[i * (n + 1)] = 1;
    magma_int_t found, iwork[1];
    magma_dsygvdx_2stage(1, MagmaNoVec, MagmaRangeAll, MagmaLower, n, C, n, D, n, 0, 0, 0, 0, &found, w, &size, -1,
                         iwork, -1, &info);
    magma_dsygvdx_2stage(1, MagmaNoVec, MagmaRangeAll, MagmaLower, n, C, n, D, n, 0, 0, 0, 0, &found, w,
                         malloc(size * sizeof size), size, iwork, 1, &info);
    expect("sygvdx_2stage", info == 0 && w[0] == 4);
#endif
    return wrong;
}
