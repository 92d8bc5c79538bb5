#include "common.h"

static double zeros[400];

/* Whether the solution is 1, 2. */
static int is_solution(double *dx) {
    double x[2];
    GET(x, dx);
    return fabs(x[0] - 1) < 1e-12 && fabs(x[1] - 2) < 1e-12;
}

#ifdef EVERY_ROUTINE
/* Past the order up to which LAPACK does the work. The matrix is so small that it has to be scaled. */
static void scaled_eigenvalues(int with_range) {
    enum { N = 130, LWORK = 200 * N };
    static double w[N], wA[N * N], work[LWORK];
    double *dA = diagonal(N, 1e-200);
    magma_int_t iwork[1], found, info;
    if (with_range)
        magma_dsyevdx_gpu(MagmaNoVec, MagmaRangeAll, MagmaLower, N, dA, N, 0, 0, 0, 0, &found, w, wA, N, work, LWORK,
                          iwork, 1, &info);
    else
        magma_dsyevd_gpu(MagmaNoVec, MagmaLower, N, dA, N, w, wA, N, work, LWORK, iwork, 1, &info);
    expect(with_range ? "dsyevdx_gpu" : "dsyevd_gpu", info == 0 && fabs(w[0] / 1e-200 - 1) < 1e-14);
}
#endif

int main(void) {
    start();
    /* A does not fit in single precision, so the solvers fall back on double. */
    double A[4] = {2e50, 1e50, 1e50, 2e50}, b[2] = {4e50, 5e50}, *dx;
    magma_int_t iterations, info;
    calling();
    magma_dsposv_gpu(MagmaLower, 2, 1, PUT(A), 2, PUT(b), 2, dx = PUT(zeros), 2, PUT(zeros), PUT(zeros),
                     &iterations, &info);
    expect("dsposv_gpu", info == 0 && is_solution(dx));
#ifdef EVERY_ROUTINE
    magma_int_t ipiv[2];
    magma_dsgesv_gpu(MagmaNoTrans, 2, 1, PUT(A), 2, ipiv, PUT(zeros), PUT(b), 2, dx = PUT(zeros), 2, PUT(zeros),
                     PUT(zeros), &iterations, &info);
    expect("dsgesv_gpu", info == 0 && is_solution(dx));

    double G[4] = {2, 1, 1, 2}, c[2] = {4, 5};
    magma_dshposv_gpu(MagmaLower, 2, 1, PUT(G), 2, PUT(c), 2, dx = PUT(zeros), 2, &iterations, &info);
    expect("dshposv_gpu", info == 0 && is_solution(dx));

    magma_dsgesv_iteref_gpu(MagmaNoTrans, 2, 1, PUT(A), 2, ipiv, PUT(zeros), PUT(b), 2, dx = PUT(zeros), 2, PUT(zeros),
                            PUT(zeros), &iterations, &info);
    expect("dsgesv_iteref_gpu", info == 0 && is_solution(dx));

    double column[2] = {3, 4}, R[3];
    magma_dgegqr_gpu(2, 2, 1, dx = PUT(column), 2, PUT(zeros), R, &info);
    GET(column, dx);
    expect("dgegqr_gpu", info == 0 && fabs(column[0] * R[0] - 3) < 1e-14 && fabs(fabs(R[0]) - 5) < 1e-14);

    scaled_eigenvalues(0);
    scaled_eigenvalues(1);
#endif
    return wrong;
}
