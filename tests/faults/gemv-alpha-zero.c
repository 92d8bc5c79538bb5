#include "common.h"
/* A and x hold only NaNs, and y holds ones, so every element of y should become beta. */
enum { N = 70 };
static double A[N * N], ones[N], *dy;

static double *y(void) { return dy = PUT(ones); }

static int is_scaled(int n) {
    double result[N];
    GET(result, dy);
    int is_right = 1;
    for (int i = 0; i < N; i++) is_right &= result[i] == (i < n ? 3 : 1);
    return is_right;
}

int main(void) {
    start();
    for (int i = 0; i < N * N; i++) A[i] = NAN, ones[i % N] = 1;
    double *dA = PUT(A);
    calling();
    magmablas_dgemv(MagmaNoTrans, N, 2, 0, dA, N, dA, 1, 3, y(), 1, queue);
    expect("gemv", is_scaled(N));
    magmablas_dgemv(MagmaTrans, N, 2, 0, dA, N, dA, 1, 3, y(), 1, queue);
    expect("gemv, transposed", is_scaled(2));
    magmablas_dgemv_conj(N, 2, 0, dA, N, dA, 1, 3, y(), 1, queue);
    expect("gemv_conj", is_scaled(N));
    magmablas_dsymv(MagmaUpper, N, 0, dA, N, dA, 1, 3, y(), 1, queue);
    expect("symv", is_scaled(N));
#ifdef EVERY_ROUTINE
    magma_int_t sizes[] = {N, 0}, strides[] = {1, 0};
    for (int other = 0; other < 2; other++) {
        magma_trans_t trans = other ? MagmaTrans : MagmaNoTrans;
        magma_uplo_t uplo = other ? MagmaUpper : MagmaLower;
        for (int n = 2; n <= N; n += N - 2) {
            magmablas_dgemv_batched(trans, n, n, 0, batch(dA), N, batch(dA), 1, 3, batch(y()), 1, 1, queue);
            expect("gemv_batched", is_scaled(n));
        }
        magmablas_dgemv_vbatched(trans, PUT(sizes), PUT(sizes), 0, batch(dA), PUT(sizes), batch(dA), PUT(strides), 3,
                                 batch(y()), PUT(strides), 1, queue);
        expect("gemv_vbatched", is_scaled(N));
        magmablas_dsymv_batched(uplo, N, 0, batch(dA), N, batch(dA), 1, 3, batch(y()), 1, 1, queue);
        expect("symv_batched", is_scaled(N));
        magmablas_dsymv_vbatched(uplo, PUT(sizes), 0, batch(dA), PUT(sizes), batch(dA), PUT(strides), 3, batch(y()),
                                 PUT(strides), 1, queue);
        expect("symv_vbatched", is_scaled(N));
        double result[N] = {1}, host[N], *dwork = diagonal(N, 0);
        const double *const parts[] = {dA};
        magmablas_dsymv_mgpu(uplo, N, 0, parts, N, 0, A, 1, 3, result, 1, host, N, &dwork, N * N, 1, 64, &queue);
        magmablas_dsymv_mgpu_sync(uplo, N, 0, parts, N, 0, A, 1, 3, result, 1, host, N, &dwork, N * N, 1, 64, &queue);
        expect("symv_mgpu", result[0] == 3 && result[N - 1] == 0);
    }
#endif
    return wrong;
}
