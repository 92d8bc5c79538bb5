#include "common.h"
enum { m = 2, n = 40 };

int main(void) {
    start();
    /* The second row is the larger, so the rows are swapped. */
    double A[m * n];
    for (int j = 0; j < n; j++) A[m * j] = 1 + j, A[m * j + 1] = 2;
    double *dA = PUT(A);
    magma_int_t ipiv[n] = {0}, info;
    calling();
    magma_dgetrf_native(m, n, dA, m, ipiv, &info);
    GET(A, dA);
    int is_right = info == 0 && ipiv[0] == 2 && ipiv[1] == 2 && A[1] == 0.5;
    for (int j = 1; j < n; j++) is_right &= A[m * j] == 2 && A[m * j + 1] == j;
    expect("getrf_native", is_right);
    return wrong;
}
