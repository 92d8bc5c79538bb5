#include "common.h"
int main(void) {
    /* These races give the right answer on most GPUs, so only the emulator's check shows them. */
    setenv("MAGMA_CPU_RACES", "1", 1);
    start();
    /* A = [2 0; 1 4] */
    double A[] = {2, 1, 0, 4}, x[] = {2, 9}, y[] = {2, 9}, *dx = PUT(x), *dy = PUT(y);
    magma_int_t pivots[2] = {0}, info[1] = {0};
    calling();
    magmablas_dtrsm(MagmaLeft, MagmaLower, MagmaNoTrans, MagmaNonUnit, 2, 1, 1, PUT(A), 2, dx, 2, queue);
    GET(x, dx);
    expect("trsm", x[0] == 1 && x[1] == 2);
    magma_dgesv_batched(2, 1, batch(PUT(A)), 2, batch(PUT(pivots)), batch(dy), 2, PUT(info), 1, queue);
    GET(y, dy);
    expect("gesv_batched", y[0] == 1 && y[1] == 2);
    return wrong;
}
