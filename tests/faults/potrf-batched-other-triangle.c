#include "common.h"
enum { n = 641 };

int main(void) {
    start();
    /* A dominant lower triangle, and the caller's own data above it. */
    static double A[n * n];
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) A[i + j * n] = i < j ? 7 : i == j ? 2 * n : 1;
    double *dA = PUT(A);
    magma_int_t info[1] = {0};
    calling();
    int is_kept = magma_dpotrf_batched(MagmaLower, n, batch(dA), n, PUT(info), 1, queue) == 0;
    GET(A, dA);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < j; i++) is_kept &= A[i + j * n] == 7;
    expect("the upper triangle", is_kept);
    double error = 0;
    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++) {
            double product = 0;
            for (int k = 0; k <= j; k++) product += A[i + k * n] * A[j + k * n];
            error += fabs(product - (i == j ? 2 * n : 1));
        }
    expect("the factor", error < 1e-6);
    return wrong;
}
