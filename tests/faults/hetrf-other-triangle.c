#include "common.h"
enum { n = 330 };
static double A[n * n];
static magma_int_t ipiv[n], info;

/* A dominant lower triangle, and the caller's own data above it. */
static double *filled(void) {
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) A[i + j * n] = i < j ? 7 : i == j ? 2 * n : 1;
    return A;
}

static int is_kept(void) {
    for (int j = 0; j < n; j++)
        for (int i = 0; i < j; i++)
            if (A[i + j * n] != 7) return 0;
    return info == 0;
}

int main(void) {
    start();
    calling();
    magma_dsytrf_nopiv(MagmaLower, n, filled(), n, &info);
    expect("sytrf_nopiv", is_kept());
    double *dA = put(filled(), sizeof A);
    magma_dsytrf_gpu(MagmaLower, n, dA, n, ipiv, &info);
    GET(A, dA);
    expect("sytrf_gpu", is_kept());
#ifdef EVERY_ROUTINE
    magma_dsytrf(MagmaLower, n, filled(), n, ipiv, &info);
    expect("sytrf", is_kept());
    magma_dsytrf_nopiv_gpu(MagmaLower, n, dA = put(filled(), sizeof A), n, &info);
    GET(A, dA);
    expect("sytrf_nopiv_gpu", is_kept());
#endif
    return wrong;
}
