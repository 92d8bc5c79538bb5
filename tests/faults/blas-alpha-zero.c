#include "common.h"
/* The factors hold only NaNs. The output holds ones, which should become beta, or 0 where there is no beta. */
enum { N = 70 };
static double C[N * N], *dC;

static double *output(void) {
    for (int i = 0; i < N * N; i++) C[i] = 1;
    return dC = PUT(C);
}

/* Looks at the lower triangle of the first n rows and columns. */
static int is(double value, int n) {
    GET(C, dC);
    int is_right = 1;
    for (int j = 0; j < n; j++)
        for (int i = j; i < n; i++) is_right &= C[i + j * N] == value;
    return is_right;
}

int main(void) {
    start();
    for (int i = 0; i < N * N; i++) C[i] = NAN;
    double *dA = PUT(C);
    void *As = batch(dA);
    calling();
    magmablas_dsymm_batched(MagmaLeft, MagmaLower, N, N, 0, As, N, As, N, 3, batch(output()), N, 1, queue);
    expect("symm_batched", is(3, N));
    magmablas_dgemm_reduce(2, 2, 2, 0, dA, N, dA, N, 3, output(), N, queue);
    expect("gemm_reduce", is(3, 2));

    /* MAGMA 2.10's kernel is wrong for any alpha. Here A is twice the identity, and B holds distinct numbers. */
    for (int i = 0; i < N * N; i++) C[i] = i;
    void *Bs = batch(PUT(C));
    magmablas_dsymm_batched(MagmaLeft, MagmaLower, N, N, 1, batch(diagonal(N, 2)), N, Bs, N, 0, batch(output()), N, 1, queue);
    GET(C, dC);
    int is_doubled = 1;
    for (int i = 0; i < N * N; i++) is_doubled &= C[i] == 2 * i;
    expect("symm_batched with alpha = 1", is_doubled);
#ifdef EVERY_ROUTINE
    magma_int_t sizes[] = {N, 0}, *n = PUT(sizes);
    magmablas_dsymm_vbatched(MagmaRight, MagmaUpper, n, n, 0, As, n, As, n, 3, batch(output()), n, 1, queue);
    expect("symm_vbatched", is(3, N));
    magmablas_dgemm_vbatched(MagmaNoTrans, MagmaTrans, n, n, n, 0, As, n, As, n, 3, batch(output()), n, 1, queue);
    expect("gemm_vbatched", is(3, N));
    magmablas_dgemm_batched_smallsq(MagmaNoTrans, MagmaNoTrans, 2, 2, 2, 0, As, 0, 0, N, As, 0, 0, N, 3, batch(output()),
                                    0, 0, N, 1, queue);
    expect("gemm_batched_smallsq", is(3, 2));
    magmablas_dsyrk_small_reduce(MagmaLower, MagmaNoTrans, 2, N, 0, dA, N, 3, output(), N, 2, queue);
    expect("syrk_small_reduce", is(3, 2));
    for (int other = 0; other < 2; other++) {
        magma_trans_t trans = other ? MagmaTrans : MagmaNoTrans;
        magma_side_t side = other ? MagmaRight : MagmaLeft;
        magmablas_dsyr2k_batched(MagmaLower, trans, N, N, 0, As, N, As, N, 3, batch(output()), N, 1, queue);
        expect("syr2k_batched", is(3, N));
        magmablas_dsyrk_vbatched(MagmaLower, trans, n, n, 0, As, n, 3, batch(output()), n, 1, queue);
        expect("syrk_vbatched", is(3, N));
        magmablas_dtrmm(side, MagmaUpper, trans, MagmaNonUnit, N, N, 0, dA, N, output(), N, queue);
        expect("trmm", is(0, N));
        magmablas_dtrmm_batched(side, MagmaUpper, trans, MagmaNonUnit, N, N, 0, As, N, batch(output()), N, 1, queue);
        expect("trmm_batched", is(0, N));
        magmablas_dtrmm_vbatched(side, MagmaUpper, trans, MagmaNonUnit, n, n, 0, As, n, batch(output()), n, 1, queue);
        expect("trmm_vbatched", is(0, N));
        magmablas_dtrsm(side, MagmaUpper, trans, MagmaNonUnit, N, N, 0, dA, N, output(), N, queue);
        expect("trsm", is(0, N));
        magmablas_dtrsm_batched(side, MagmaUpper, trans, MagmaNonUnit, N, N, 0, As, N, batch(output()), N, 1, queue);
        expect("trsm_batched", is(0, N));
        magmablas_dtrsm_vbatched(side, MagmaUpper, trans, MagmaNonUnit, n, n, 0, As, n, batch(output()), n, 1, queue);
        expect("trsm_vbatched", is(0, N));
        magmablas_dtrsm_inv_batched(side, MagmaUpper, trans, MagmaNonUnit, N, N, 0, As, N, batch(output()), N, 1, queue);
        expect("trsm_inv_batched", is(0, N));
        magmablas_dtrsm_inv_vbatched(side, MagmaUpper, trans, MagmaNonUnit, n, n, 0, As, n, batch(output()), n, 1, queue);
        expect("trsm_inv_vbatched", is(0, N));
    }
#endif
    return wrong;
}
