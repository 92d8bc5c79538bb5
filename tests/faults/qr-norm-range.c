#include "common.h"
static double A[1100 * 2], tau[2], work[1000];

/* The first column has the norm 5 * scale, and the second is zero. */
static double *column(double scale) {
    A[0] = 3 * scale, A[1] = 4 * scale;
    return PUT(A);
}

static int has_norm(double *dA, double scale) {
    double first[1];
    GET(first, dA);
    return fabs(first[0] / scale + 5) < 1e-14;
}

int main(void) {
    start();
    magma_int_t info[1] = {0};
    calling();
    for (int i = 0; i < 2; i++) {
        /* A small square, a panel in registers and a panel in shared memory each have a kernel of their own. */
        const double scale = i ? 1e200 : 1e-200;
        const int rows[3] = {2, 20, 1100};
        double *dA;
        for (int j = 0; j < 3; j++) {
            magma_dgeqrf_batched(rows[j], 2, batch(dA = column(scale)), rows[j], batch(PUT(tau)), PUT(info), 1, queue);
            expect("geqrf_batched", has_norm(dA, scale));
        }
        magma_int_t jpvt[1] = {0};
        magma_dgeqp3_gpu(2, 1, dA = column(scale), 2, jpvt, PUT(tau), PUT(work), 1000, info);
        expect("geqp3_gpu", has_norm(dA, scale));
    }
    return wrong;
}
