#include "common.h"
enum { n = 130, lwork = 50000 };
static double A[n * n], w[n], work[lwork];
static magma_int_t iwork[1000], found, info;

/* A tridiagonal matrix with 1 to n on its diagonal, all times `scale`. */
static void solve(magma_vec_t jobz, double scale, double beside, double vl, double vu) {
    for (int i = 0; i < n * n; i++) A[i] = scale * (i % (n + 1) == 0 ? i / n + 1 : i % (n + 1) == 1 ? beside : 0);
    magma_dsyevdx(jobz, MagmaRangeV, MagmaLower, n, A, n, scale * vl, scale * vu, 0, 0, &found, w, work, lwork, iwork,
                  1000, &info);
}

int main(void) {
    start();
    calling();
    solve(MagmaVec, 1, 1, 60.5, 70.5);
    int is_right = info == 0 && found == 10;
    for (int j = 0; is_right && j < found; j++) {
        const double *v = A + j * n;
        for (int i = 1; i < n - 1; i++) is_right &= fabs(v[i - 1] + (i + 1 - w[j]) * v[i] + v[i + 1]) < 1e-10;
    }
    expect("the vectors", is_right);
    solve(MagmaNoVec, 1e200, 0, 60.5, 70.5);
    expect("a huge matrix", info == 0 && found == 10);
    solve(MagmaNoVec, 1, 0, 60, 70);
    expect("an eigenvalue equal to vl", info == 0 && found == 10);
    return wrong;
}
