#include "common.h"
enum { N = 40 };

static magma_int_t factor(int version, int m, double *work) {
    double *A = diagonal(N, 1), *tau = diagonal(N, 0), *T = diagonal(N, 0), *R = diagonal(N, 0);
    magma_int_t info;
    if (version == 4) return magma_dgeqr2x4_gpu(m, N, A, N, tau, T, R, work, queue, &info);
    return (version == 2 ? magma_dgeqr2x2_gpu : magma_dgeqr2x3_gpu)(m, N, A, N, tau, T, R, work, &info);
}

int main(void) {
    start();
    calling();
    for (int version = 2; version <= 4; version++) {
        /* The documentation asks for 3 N numbers. The sevens after those must stay. */
        double work[70 * N];
        for (int i = 0; i < 70 * N; i++) work[i] = 7;
        double *dwork = PUT(work);
        int is_right = factor(version, N, dwork) == 0;
        GET(work, dwork);
        for (int i = 3 * N; i < 70 * N; i++) is_right &= work[i] == 7;
        expect("the documented workspace", is_right);
        expect("more columns than rows", factor(version, 2, dwork) == -2);
    }
    return wrong;
}
