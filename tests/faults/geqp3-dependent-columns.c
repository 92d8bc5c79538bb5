#include "common.h"
enum { m = 300, n = 280, rank = 5 };
static double A[m * n], kept[m * n], tau[n], work[400 * n];
static magma_int_t pivots[n];

int main(void) {
    start();
    /* After a few steps, what is left of each column is so small that its norm has to be computed again. */
    for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
            double sum = 1e-9 * sin(i * i * 7 + j * j * 3 + i * j) / (1 + j % 7);
            for (int k = 1; k <= rank; k++) sum += sin(k * i * i + 1) * cos(k * j * j + k);
            kept[i + j * m] = A[i + j * m] = sum;
        }
    magma_int_t info;
    calling();
    magma_dgeqp3(m, n, A, m, pivots, tau, work, 400 * n, &info);

    /* Q is orthogonal, so the columns of R have the same products with each other as those of A P. */
    double error = 0;
    int falls = 1;
    for (int j = 1; j < n; j++) {
        double difference = 0;
        for (int i = 0; i < m; i++) difference += kept[i + (pivots[j] - 1) * m] * kept[i + (pivots[j - 1] - 1) * m];
        for (int i = 0; i < j; i++) difference -= A[i + j * m] * A[i + (j - 1) * m];
        error = fmax(error, fabs(difference));
        falls &= fabs(A[j + j * m]) <= 1.01 * fabs(A[j - 1 + (j - 1) * m]);
    }
    expect("the factors", info == 0 && error < 1e-9);
    expect("the diagonal of R falls", falls);
    return wrong;
}
