#include "common.h"
int main(void) {
    start();
    /* The second column is nearly the first, so R(2, 2) = 5e-9 is all that is left of its norm. */
    double A[] = {1, 0, 0, 1, 3e-9, 4e-9}, R[4];
    calling();
    for (int version = 2; version <= 4; version += 2) {
        double *dR = diagonal(2, 0), *tau = diagonal(2, 0), *dT = diagonal(2, 0), *work = diagonal(12, 0);
        magma_int_t info;
        if (version == 2) magma_dgeqr2x2_gpu(3, 2, PUT(A), 3, tau, dT, dR, work, &info);
        else magma_dgeqr2x4_gpu(3, 2, PUT(A), 3, tau, dT, dR, work, queue, &info);
        GET(R, dR);
        printf("version %d: R(2, 2) = %g\n", version, R[3]);
        expect("geqr2x", info == 0 && fabs(fabs(R[3]) - 5e-9) < 1e-20);
    }
    return wrong;
}
