#include "common.h"
enum { MOST = 40 * 40 };

/* Every column is 3, 4, 0, …, so the first row of R holds only -5. */
static void factor(const char *what, int m, int n) {
    double A[MOST] = {0}, tau[40] = {0};
    magma_int_t info[1] = {0};
    for (int j = 0; j < n; j++) A[j * m] = 3, A[1 + j * m] = 4;
    double *dA = PUT(A);
    int is_right = magma_dgeqr2_batched(m, n, batch(dA), 0, 0, m, batch(PUT(tau)), 0, PUT(info), 1, queue) == 0;
    GET(A, dA);
    for (int j = 0; j < n; j++) is_right &= fabs(A[j * m] + 5) < 1e-13;
    expect(what, is_right);
}

int main(void) {
    start();
    calling();
    factor("40 by 20", 40, 20);
    factor("40 by 40", 40, 40);
    factor("2 by 5", 2, 5);
    return wrong;
}
