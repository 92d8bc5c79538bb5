#include "common.h"

int main(void) {
    start();
    /* A and b fit in single precision, but x does not. */
    double A[4] = {2e-30, 1e-30, 1e-30, 2e-30}, b[2] = {3e30, 3e30}, x[2] = {0}, work[10] = {0}, *dx = PUT(x);
    magma_int_t iterations, info;
    calling();
    magma_dsposv_gpu(MagmaLower, 2, 1, PUT(A), 2, PUT(b), 2, dx, 2, PUT(work), PUT(work), &iterations, &info);
    GET(x, dx);
    expect("dsposv_gpu", info == 0 && iterations < 0 && fabs(x[0] / 1e60 - 1) < 1e-14);
    return wrong;
}
