#include "common.h"

/* Whether the solution is `scale` times 1, 2, 3, 4. */
static int is_solution(double *dX, int count, double scale) {
    double X[4];
    GET(X, dX);
    int is_right = 1;
    for (int i = 0; i < count; i++) is_right &= fabs(X[i] / scale - (i + 1)) < 1e-12;
    return is_right;
}

int main(void) {
    start();
    /* GMRES takes any right-hand side under 1e-18 for zero. */
    double A[4] = {2, 1, 1, 2}, b[2] = {4e-20, 5e-20}, zeros[100] = {0}, *dX = PUT(zeros);
    magma_int_t iterations, info;
    calling();
    magma_dshposv_gpu(MagmaLower, 2, 1, PUT(A), 2, PUT(b), 2, dX, 2, &iterations, &info);
    expect("dshposv_gpu", info == 0 && is_solution(dX, 2, 1e-20));
#ifdef EVERY_ROUTINE
    double G[4] = {2, 1, 0, 1}, sides[2][4] = {{2, 3, 6, 7}, {4, 2, 10, 4}};
    magma_int_t ipiv[2];
    for (int i = 0; i < 2; i++) {
        magma_dsgesv_iteref_gpu(i ? MagmaTrans : MagmaNoTrans, 2, 2, PUT(G), 2, ipiv, PUT(zeros), PUT(sides[i]), 2,
                                dX = PUT(zeros), 2, PUT(zeros), PUT(zeros), &iterations, &info);
        expect("dsgesv_iteref_gpu", info == 0 && iterations >= 0 && is_solution(dX, 4, 1));
    }
#endif
    return wrong;
}
