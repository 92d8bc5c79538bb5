#include "common.h"
enum { m = 70000 };
static double B[m];

int main(void) {
    start();
    for (int i = 0; i < m; i++) B[i] = i;
    double A[] = {-1}, *dA = PUT(A), *dB = PUT(B);
    const magma_int_t pivots[] = {m};
    calling();
    magmablas_dswapblk(MagmaColMajor, 1, dA, 1, dB, m, 1, 1, pivots, 1, 0, queue);
    GET(A, dA), GET(B, dB);
    expect("swapblk", A[0] == m - 1 && B[m - 1] == -1);
    return wrong;
}
