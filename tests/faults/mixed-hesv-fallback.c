#include "common.h"

int main(void) {
    start();
    /* Single precision cannot hold the first matrix, and the second needs pivoting. */
    double matrices[2][4] = {{0, 1e60, 1e60, 0}, {0, 1, 1, 0}};
    calling();
    for (int i = 0; i < 2; i++) {
        double b[2] = {3 * matrices[i][1], 2 * matrices[i][1]}, x[2] = {0}, work[10] = {0}, *dx = PUT(x);
        magma_int_t iterations, info;
        magma_dssysv_gpu(MagmaLower, 2, 1, PUT(matrices[i]), 2, PUT(b), 2, dx, 2, PUT(work), PUT(work), &iterations, &info);
        GET(x, dx);
        expect("dssysv_gpu", info == 0 && iterations < 0 && fabs(x[0] - 2) < 1e-14 && fabs(x[1] - 3) < 1e-14);
    }
    return wrong;
}
