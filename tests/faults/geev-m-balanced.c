#include "common.h"
enum { n = 80, lwork = 100000 };

int main(void) {
    start();
    /* The first column is zero, so balancing sets its eigenvalue apart. The rest is symmetric, so all are real. */
    static double A[n * n], copy[n * n], V[n * n], w[n], imaginary[n], work[lwork];
    for (int j = 1; j < n; j++)
        for (int i = 0; i < n; i++) copy[i + j * n] = A[i + j * n] = sin(1 + i * j);
    magma_int_t info;
    calling();
    magma_dgeev_m(MagmaNoVec, MagmaVec, n, copy, n, w, imaginary, NULL, 1, V, n, work, lwork, &info);
    int is_right = info == 0;
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < n; i++) {
            double residual = -w[j] * V[i + j * n];
            for (int k = 0; k < n; k++) residual += A[i + k * n] * V[k + j * n];
            is_right &= fabs(residual) < 1e-10;
        }
    }
    expect("geev_m", is_right);
    return wrong;
}
