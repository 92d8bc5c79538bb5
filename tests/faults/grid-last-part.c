#include "common.h"
/* MAGMA cuts a matrix into parts with this many rows. */
enum { m = 65535 * 64 };
static double A[m];

int main(void) {
    start();
    double *dA = PUT(A), *dB = PUT(A);
    calling();
    magmablas_dlaset(MagmaFull, m, 1, 2, 3, dA, m, queue);
    GET(A, dA);
    expect("laset", A[0] == 3 && A[m - 1] == 2);
    A[m - 1] = 5;
    magmablas_dlacpy(MagmaFull, m, 1, PUT(A), m, dB, m, queue);
    GET(A, dB);
    expect("lacpy", A[m - 1] == 5);
    return wrong;
}
