#include "common.h"
enum { n = 129 };
static magmaFloatComplex A[n * n], kept[n * n], Z[n * n], work[200 * n];
static float w[n], rwork[7 * n];
static magma_int_t iwork[5 * n], failed[n];

int main(void) {
    start();
    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++) A[i + j * n] = A[j + i * n] = MAGMA_C_MAKE(1e30 * (1 + sin(i * i + 3 * j * j + i * j)), 0);
    for (int i = 0; i < n * n; i++) kept[i] = A[i];
    magma_int_t found, info;
    calling();
    magma_cheevx(MagmaVec, MagmaRangeI, MagmaLower, n, A, n, 0, 0, 2, n, 0, &found, w, Z, n, work, 200 * n, rwork, iwork,
                 failed, &info);
    int is_right = info == 0 && found == n - 1;
    for (int k = 0; k < found && is_right; k++) {
        double length = 0;
        for (int i = 0; i < n; i++) {
            double residual = -(double)w[k] * Z[i + k * n].x;
            for (int j = 0; j < n; j++) residual += (double)kept[i + j * n].x * Z[j + k * n].x;
            is_right &= fabs(residual) < 1e28;
            length += pow(Z[i + k * n].x, 2) + pow(Z[i + k * n].y, 2);
        }
        is_right &= fabs(length - 1) < 1e-3;
    }
    expect("eigenvectors", is_right);
    return wrong;
}
