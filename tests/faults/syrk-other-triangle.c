#include "common.h"

#ifdef EVERY_ROUTINE
#include <complex.h>
/* C = 2 op(A) op(A)' + 3 C on small integers, so the result is exact. It takes several blocks and steps of k. */
enum { N = 70, K = 21 };
static double complex Z[N * N], before[N * N], after[N * N];

static int is_updated(void *device, magma_uplo_t uplo, magma_trans_t trans, int is_hermitian) {
    GET(after, device);
    int is_right = 1;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N; i++) {
            double complex sum = 0, old = before[i + j * N];
            for (int k = 0; k < K; k++) {
                double complex a = trans == MagmaNoTrans ? Z[i + k * N] : Z[k + i * N];
                double complex b = trans == MagmaNoTrans ? Z[j + k * N] : Z[k + j * N];
                sum += !is_hermitian ? a * b : trans == MagmaNoTrans ? a * conj(b) : conj(a) * b;
            }
            double complex updated = 2 * sum + 3 * (is_hermitian && i == j ? creal(old) : old);
            is_right &= after[i + j * N] == ((uplo == MagmaLower ? i >= j : i <= j) ? updated : old);
        }
    return is_right;
}

static void other_forms(void) {
    for (int i = 0; i < N * N; i++) Z[i] = rand() % 5 + rand() % 5 * I, before[i] = rand() % 5 + rand() % 5 * I;
    magma_int_t ns[] = {N, 0}, ks[] = {K, 0}, *n = PUT(ns), *k = PUT(ks);
    magmaDoubleComplex one = {1, 0}, two = {2, 0}, three = {3, 0};
    void *As = batch(PUT(Z)), *dC;
    for (int option = 0; option < 4; option++) {
        magma_uplo_t uplo = option % 2 ? MagmaUpper : MagmaLower;
        magma_trans_t t = option / 2 ? MagmaTrans : MagmaNoTrans, c = option / 2 ? MagmaConjTrans : MagmaNoTrans;
        magmablas_zherk_batched(uplo, c, N, K, 2, As, N, 3, batch(dC = PUT(before)), N, 1, queue);
        expect("herk_batched", is_updated(dC, uplo, c, 1));
        magmablas_zsyrk_batched(uplo, t, N, K, two, As, N, three, batch(dC = PUT(before)), N, 1, queue);
        expect("syrk_batched", is_updated(dC, uplo, t, 0));
        magmablas_zher2k_batched(uplo, c, N, K, one, As, N, As, N, 3, batch(dC = PUT(before)), N, 1, queue);
        expect("her2k_batched", is_updated(dC, uplo, c, 1));
        magmablas_zherk_vbatched(uplo, c, n, k, 2, As, n, 3, batch(dC = PUT(before)), n, 1, queue);
        expect("herk_vbatched", is_updated(dC, uplo, c, 1));
        magmablas_zsyr2k_vbatched(uplo, t, n, k, one, As, n, As, n, three, batch(dC = PUT(before)), n, 1, queue);
        expect("syr2k_vbatched", is_updated(dC, uplo, t, 0));
    }
    magmaDoubleComplex *dA = PUT(Z), *dD = PUT(before);
    magma_queue_t queues[1][20] = {{queue}};
    magmablas_zher2k_mgpu2(MagmaLower, MagmaNoTrans, N, K, one, &dA, N, 0, &dA, N, 0, 3, &dD, N, 0, 1, 32, queues, 1);
    expect("her2k_mgpu2", is_updated(dD, MagmaLower, MagmaNoTrans, 1));
}
#endif

int main(void) {
    start();
    /* A A' = [1 2; 2 4], and the 7s are in the other triangle. */
    double A[] = {1, 2}, C[] = {0, 0, 7, 0}, D[] = {0, 7, 0, 0}, *dA = PUT(A), *dC = PUT(C), *dD = PUT(D);
    calling();
    magmablas_dsyrk(MagmaLower, MagmaNoTrans, 2, 1, 1, dA, 2, 1, dC, 2, queue);
    GET(C, dC);
    expect("syrk", C[0] == 1 && C[1] == 2 && C[2] == 7 && C[3] == 4);
    magmablas_dsyr2k(MagmaUpper, MagmaTrans, 2, 1, 1, dA, 1, dA, 1, 1, dD, 2, queue);
    GET(D, dD);
    expect("syr2k", D[0] == 2 && D[1] == 7 && D[2] == 4 && D[3] == 8);
    double E[] = {0, 0, 7, 0}, *dE = PUT(E);
    magmablas_dsyrk_batched(MagmaLower, MagmaNoTrans, 2, 1, 1, batch(dA), 2, 1, batch(dE), 2, 1, queue);
    GET(E, dE);
    expect("syrk_batched", E[0] == 1 && E[1] == 2 && E[2] == 7 && E[3] == 4);
#ifdef EVERY_ROUTINE
    other_forms();
#endif
    return wrong;
}
