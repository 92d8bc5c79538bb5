#include "common.h"
/* Every matrix is one row or one column, and A(j) = j. */
enum { n = 4200000 };
static double A[n], B[n], *dB;

static int is_a_times(double factor) {
    GET(B, dB);
    int is_right = 1;
    for (int j = 0; j < n; j++) is_right &= B[j] == factor * j;
    return is_right;
}

int main(void) {
    start();
    for (int j = 0; j < n; j++) A[j] = j;
    double *dA = PUT(A);
    dB = PUT(B);
    calling();
    magmablas_dtranspose(1, n, dA, 1, dB, n, queue);
    expect("transpose", is_a_times(1));
    magmablas_dgeadd(1, n, 1, dA, 1, dB, 1, queue);
    expect("geadd", is_a_times(2));
#ifdef EVERY_ROUTINE
    double three[] = {3};
    magmablas_dgeadd2(1, n, 1, dA, 1, 2, dB, 1, queue);
    expect("geadd2", is_a_times(5));
    magmablas_dgemm(MagmaNoTrans, MagmaNoTrans, 1, n, 1, 1, PUT(three), 1, dA, 1, 1, dB, 1, queue);
    expect("gemm", is_a_times(8));
    magmablas_dgemm(MagmaNoTrans, MagmaTrans, 1, n, 1, 1, PUT(three), 1, dA, n, 1, dB, 1, queue);
    expect("gemm, transposed", is_a_times(11));
    magmablas_dgeam(MagmaNoTrans, MagmaNoTrans, 1, n, 1, dA, 1, 2, dA, 1, dB, 1, queue);
    expect("geam", is_a_times(3));
    magmablas_dgeam(MagmaTrans, MagmaNoTrans, n, 1, 2, dA, 1, 2, dA, n, dB, n, queue);
    expect("geam, transposed", is_a_times(4));
    magma_int_t info[2];
    float *single = PUT(B);
    magmablas_dlag2s(1, n, dA, 1, single, 1, queue, &info[0]);
    magmablas_slag2d(1, n, single, 1, dB, 1, queue, &info[1]);
    expect("lag2s and lag2d", !info[0] && !info[1] && is_a_times(1));
    magmablas_dgemm_batched(MagmaNoTrans, MagmaNoTrans, 1, n, 1, 1, batch(PUT(three)), 1, batch(dA), 1, 1, batch(dB), 1, 1, queue);
    expect("gemm_batched", is_a_times(4));
    magmablas_dtranspose_batched(1, n, batch(dA), 1, batch(dB), n, 1, queue);
    expect("transpose_batched", is_a_times(1));
    magmablas_dlaset_batched(MagmaFull, 1, n, 0, 0, batch(dB), 1, 1, queue);
    expect("laset_batched", is_a_times(0));
    magmablas_dlacpy_batched(MagmaUpper, 1, n, batch(dA), 1, batch(dB), 1, 1, queue);
    expect("lacpy_batched", is_a_times(1));
#endif
    return wrong;
}
