#include "common.h"
/* The vectors start at the third element, so a wrong call stays within these arrays. */
static double y[5], *dy;

static int is(double first, double second) {
    GET(y, dy);
    return y[0] == 0 && y[1] == 0 && y[2] == first && y[3] == second;
}

#ifdef EVERY_ROUTINE
/* A size for a vbatched routine, which needs room for one more. */
static magma_int_t *size(magma_int_t value) { return put((magma_int_t[]){value, 0}, 2 * sizeof value); }
#endif

int main(void) {
    start();
    /* A = [1 3 5; 2 4 6]. Read backwards, x is (100, 10, 1), or (10, 1) where it has two elements. */
    double A[] = {1, 2, 3, 4, 5, 6}, x[] = {0, 0, 1, 10, 100}, zeros[5] = {0}, *dA = PUT(A), *dx = PUT(x);
    calling();
    magmablas_dgemv(MagmaNoTrans, 2, 3, 1, dA, 2, dx + 2, -1, 0, (dy = PUT(zeros)) + 2, -1, queue);
    expect("gemv", is(246, 135));
    magmablas_dgemv(MagmaTrans, 2, 3, 1, dA, 2, dx + 2, -1, 0, (dy = PUT(zeros)) + 2, -1, queue);
    expect("gemv, transposed", is(56, 34) && y[4] == 12);
    magmablas_dgemv_conj(2, 3, 1, dA, 2, dx + 2, -1, 0, (dy = PUT(zeros)) + 2, -1, queue);
    expect("gemv_conj", is(246, 135));
    magmablas_dsymv(MagmaLower, 2, 1, dA, 2, dx + 2, -1, 0, (dy = PUT(zeros)) + 2, -1, queue);
    expect("symv, lower", is(24, 12));
    magmablas_dsymv(MagmaUpper, 2, 1, dA, 2, dx + 2, -1, 0, (dy = PUT(zeros)) + 2, -1, queue);
    expect("symv, upper", is(34, 13));
    magmablas_dswap(2, (double *)PUT(x) + 2, -1, (dy = PUT(zeros)) + 2, 1, queue);
    expect("swap", is(10, 1));
#ifdef EVERY_ROUTINE
    magmablas_dgemv_batched(MagmaNoTrans, 2, 3, 1, batch(dA), 2, batch(dx + 2), -1, 0, batch((dy = PUT(zeros)) + 2), -1, 1, queue);
    expect("gemv_batched", is(246, 135));
    magmablas_dgemv_batched_strided(MagmaTrans, 2, 3, 1, dA, 2, 0, dx + 2, -1, 0, 0, (dy = PUT(zeros)) + 2, -1, 0, 1, queue);
    expect("gemv_batched_strided", is(56, 34) && y[4] == 12);
    magmablas_dgemv_vbatched(MagmaNoTrans, size(2), size(3), 1, batch(dA), size(2), batch(dx + 2), size(-1), 0,
                             batch((dy = PUT(zeros)) + 2), size(-1), 1, queue);
    expect("gemv_vbatched", is(246, 135));
    magmablas_dgemv_vbatched(MagmaTrans, size(2), size(3), 1, batch(dA), size(2), batch(dx + 2), size(-1), 0,
                             batch((dy = PUT(zeros)) + 2), size(-1), 1, queue);
    expect("gemv_vbatched, transposed", is(56, 34) && y[4] == 12);
    magmablas_dsymv_vbatched(MagmaLower, size(2), 1, batch(dA), size(2), batch(dx + 2), size(-1), 0,
                             batch((dy = PUT(zeros)) + 2), size(-1), 1, queue);
    expect("symv_vbatched", is(24, 12));

    /* The lower triangle of A times (1, 10) is (1, 42). */
    double b[] = {0, 0, 42, 1, 0};
    magmablas_dtrsv(MagmaLower, MagmaNoTrans, MagmaNonUnit, 2, dA, 2, (dy = PUT(b)) + 2, -1, queue);
    expect("trsv", is(10, 1));
    magmablas_dtrsv_batched(MagmaLower, MagmaNoTrans, MagmaNonUnit, 2, batch(dA), 2, batch((dy = PUT(b)) + 2), -1, 1, queue);
    expect("trsv_batched", is(10, 1));

    /* These take several blocks. S has ones in its corners, and u(i) = i is stored backwards. */
    enum { N = 100 };
    static double S[N * N], u[N], v[2 * N], host[N];
    for (int i = 0; i < N; i++) u[N - 1 - i] = i + 1;
    S[N - 1] = S[N * (N - 1)] = 1;
    for (int upper = 0; upper < 2; upper++) {
        double *dS = PUT(S), *dv = PUT(v), *dwork = diagonal(N, 0), result[2 * N];
        magma_uplo_t uplo = upper ? MagmaUpper : MagmaLower;
        magmablas_dsymv_batched(uplo, N, 1, batch(dS), N, batch(PUT(u)), -1, 0, batch(dv), -2, 1, queue);
        GET(result, dv);
        expect("symv_batched", result[0] == 1 && result[2 * (N - 1)] == N);
        for (int i = 0; i < 2 * N; i++) result[i] = NAN;
        const double *const parts[] = {dS};
        magmablas_dsymv_mgpu(uplo, N, 1, parts, N, 0, u, -1, 0, result, -2, host, N, &dwork, N * N, 1, 64, &queue);
        magmablas_dsymv_mgpu_sync(uplo, N, 1, parts, N, 0, u, -1, 0, result, -2, host, N, &dwork, N * N, 1, 64, &queue);
        expect("symv_mgpu", result[0] == 1 && isnan(result[1]) && result[2 * (N - 1)] == N);
    }
#endif
    return wrong;
}
