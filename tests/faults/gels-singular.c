#include "common.h"
enum { n = 40, lwork = 10000 };
static double A[n * n], b[n], work[lwork];
static magma_int_t info;

/* The identity, with a zero in this column, counted from 1. */
static double *singular(int column) {
    for (int i = 0; i < n * n; i++) A[i] = i % (n + 1) == 0 && i / n != column - 1;
    return A;
}

int main(void) {
    start();
    calling();
    /* The solvers for the GPU keep R's first block apart from its last one. */
    for (int column = 3; column <= n; column += n - 3) {
        expect("gels", magma_dgels(MagmaNoTrans, n, n, 1, singular(column), n, b, n, work, lwork, &info) == column);
        magma_dgels_gpu(MagmaNoTrans, n, n, 1, put(singular(column), sizeof A), n, PUT(b), n, work, lwork, &info);
        expect("gels_gpu", info == column);
#ifdef EVERY_ROUTINE
        magma_dgels3_gpu(MagmaNoTrans, n, n, 1, put(singular(column), sizeof A), n, PUT(b), n, work, lwork, &info);
        expect("gels3_gpu", info == column);
#endif
    }
#ifdef EVERY_ROUTINE
    double B[n] = {0}, d[1] = {1}, x[n];
    expect("gglse", magma_dgglse(n, n, 1, singular(0), n, B, 1, b, d, x, work, lwork, &info) == 1);
#endif
    return wrong;
}
