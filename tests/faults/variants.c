/* The routines and options that the short programs leave out, in double complex. Each wrong answer
   prints a line that starts with the name of the patch that fixes it. */
#include <complex.h>
#include <string.h>
#include "common.h"

typedef double complex Z;
#define EACH(i, n) for (int i = 0; i < (n); i++)
static const magma_trans_t ops[] = {MagmaNoTrans, MagmaTrans, MagmaConjTrans};
static const magma_uplo_t sides[] = {MagmaLower, MagmaUpper};

static Z *filled(size_t count, Z value) {
    Z *array = malloc(count * sizeof *array);
    for (size_t i = 0; i < count; i++) array[i] = value;
    return array;
}

static Z *randoms(size_t count, double scale) {
    Z *array = filled(count, 0);
    for (size_t i = 0; i < count; i++) array[i] = scale * (rand() % 2001 - 1000 + I * (rand() % 2001 - 1000)) / 1000;
    return array;
}

static void *up(const Z *host, size_t count) { return put(host, count * sizeof *host); }

/* Compares the first `count` elements on the device with `right`. */
static void expect(const char *patch, const char *routine, int variant, void *device, const Z *right, int count) {
    Z *got = filled(count, 0);
    magma_getvector(count, sizeof *got, device, 1, got, 1, queue);
    EACH(i, count) if (!(cabs(got[i] - right[i]) < 1e-9)) {
        printf("WRONG %s: %s, variant %d, element %d\n", patch, routine, variant, i);
        break;
    }
}

/* Near 2 I, so that both of its triangles are well conditioned. */
static Z *factors(int n) {
    Z *A = randoms((size_t)n * n, 1.0 / n);
    EACH(i, n) A[i + (size_t)i * n] += 2;
    return A;
}

/* op(T) x, where T is a triangle of A. */
static Z *times(magma_uplo_t uplo, magma_trans_t op, magma_diag_t diag, int n, const Z *A, const Z *x) {
    Z *y = filled(n, 0);
    EACH(j, n) for (int i = uplo == MagmaLower ? j : 0; i < (uplo == MagmaLower ? n : j + 1); i++) {
        Z a = i == j && diag == MagmaUnit ? 1 : A[i + (size_t)j * n];
        if (op == MagmaNoTrans) y[i] += a * x[j];
        else y[j] += (op == MagmaConjTrans ? conj(a) : a) * x[i];
    }
    return y;
}

static void swap_rows(Z *x, int n, const magma_int_t *pivots, int backwards) {
    EACH(step, n) {
        int i = backwards ? n - 1 - step : step;
        Z kept = x[i];
        x[i] = x[pivots[i] - 1];
        x[pivots[i] - 1] = kept;
    }
}

static void lu_solves(const char *patch, int n, int nrhs, magma_trans_t op, int pivoted) {
    Z *A = factors(n), *X = randoms(n * nrhs, 1), *B = filled(n * nrhs, 0), *x = filled(n, 0);
    magma_int_t pivots[n], infos[] = {0};
    EACH(i, n) pivots[i] = 1 + i + (pivoted ? rand() % (n - i) : 0);
    EACH(j, nrhs) {
        memcpy(x, X + j * n, n * sizeof *x);
        Z *b;
        if (op == MagmaNoTrans) {
            b = times(MagmaLower, op, MagmaUnit, n, A, times(MagmaUpper, op, MagmaNonUnit, n, A, x));
            swap_rows(b, n, pivots, 1);
        } else {
            swap_rows(x, n, pivots, 0);
            b = times(MagmaUpper, op, MagmaNonUnit, n, A, times(MagmaLower, op, MagmaUnit, n, A, x));
        }
        memcpy(B + j * n, b, n * sizeof *b);
    }
    void *dA = up(A, (size_t)n * n), *dB = up(B, n * nrhs);
    if (pivoted) magma_zgetrs_batched(op, n, nrhs, batch(dA), n, batch(PUT(pivots)), batch(dB), n, 1, queue);
    else magma_zgetrs_nopiv_batched(op, n, nrhs, batch(dA), n, batch(dB), n, PUT(infos), 1, queue);
    expect(patch, pivoted ? "getrs_batched" : "getrs_nopiv_batched", op, dB, X, n * nrhs);
    magma_free(dA);
    free(A);
}

enum form { PLAIN, BATCHED, OUT_OF_PLACE };

static void triangular_solves(const char *patch, enum form form, int n, int stride, magma_uplo_t uplo, magma_trans_t op) {
    Z *A = factors(n), *x = randoms(n, 1), *b = times(uplo, op, MagmaNonUnit, n, A, x);
    Z *spread_b = filled(n * stride, 7), *spread_x = filled(n * stride, 7);
    EACH(i, n) spread_b[i * stride] = b[i], spread_x[i * stride] = x[i];
    void *dA = up(A, (size_t)n * n), *db = up(spread_b, n * stride), *dx = form == OUT_OF_PLACE ? up(b, n) : db;
    if (form == PLAIN) magmablas_ztrsv(uplo, op, MagmaNonUnit, n, dA, n, db, stride, queue);
    if (form == BATCHED) magmablas_ztrsv_batched(uplo, op, MagmaNonUnit, n, batch(dA), n, batch(db), stride, 1, queue);
    if (form == OUT_OF_PLACE) magmablas_ztrsv_outofplace(uplo, op, MagmaNonUnit, n, dA, n, db, stride, dx, queue, 0);
    expect(patch, (const char *[]){"trsv", "trsv_batched", "trsv_outofplace"}[form], op, dx, spread_x, n * stride);
    magma_free(dA);
    free(A);
}

void zhetrf_(const char *, const int *, Z *, const int *, int *, Z *, const int *, int *, size_t);

static void indefinite_solves(magma_uplo_t uplo, int nrhs) {
    /* A small diagonal makes for both sizes of pivot. */
    int n = 12, pivots[12], info;
    Z *A = randoms(n * n, 1), *X = randoms(n * nrhs, 1), *B = filled(n * nrhs, 0);
    EACH(j, n) EACH(i, j + 1) A[i + j * n] = i == j ? creal(A[i + j * n]) / 2 : conj(A[j + i * n]);
    EACH(c, nrhs) EACH(j, n) EACH(i, n) B[i + c * n] += A[i + j * n] * X[j + c * n];
    zhetrf_(uplo == MagmaLower ? "L" : "U", &n, A, &n, pivots, filled(n, 0), &n, &info, 1);
    void *dB = up(B, n * nrhs);
    magma_zhetrs_gpu(uplo, n, nrhs, up(A, n * n), n, pivots, dB, n, &info, queue);
    expect("hetrs-many-columns", "hetrs_gpu", nrhs, dB, X, n * nrhs);
}

/* Runs `call` with every element of C set to `before`, and expects `after` in the first `count`. */
#define PRODUCT(patch, variant, before, after, count, routine, ...) do { \
    void *C = up(filled(n * n, before), n * n); \
    magmablas_z##routine(__VA_ARGS__, queue); \
    expect(patch, #routine, variant, C, filled(count, after), count); \
} while (0)

static void products(void) {
    enum { n = 70 };
    const magmaDoubleComplex zero = MAGMA_Z_ZERO, one = MAGMA_Z_ONE, three = MAGMA_Z_MAKE(3, 0);
    void *A = up(filled(n * n, 1), n * n), *As = batch(A), *bad = up(filled(n * n, NAN), n * n);
    const char *beta = "blas-beta-zero", *empty = "gemm-k-zero";
    EACH(a, 3) EACH(b, 3) {
        PRODUCT(beta, 3 * a + b, NAN, n, n * n, gemm, ops[a], ops[b], n, n, n, one, A, n, A, n, zero, C, n);
        PRODUCT(beta, 3 * a + b, NAN, n, n * n, gemm_batched, ops[a], ops[b], n, n, n, one, As, n, As, n, zero, batch(C), n, 1);
        PRODUCT(empty, 3 * a + b, 2, 6, n * n, gemm, ops[a], ops[b], n, n, 0, one, NULL, n, NULL, n, three, C, n);
        PRODUCT(empty, 3 * a + b, 2, 6, n * n, gemm, ops[a], ops[b], n, n, n, zero, bad, n, bad, n, three, C, n);
        PRODUCT(empty, 3 * a + b, 2, 6, n * n, gemm_batched, ops[a], ops[b], n, n, 0, one, NULL, n, NULL, n, three, batch(C), n, 1);
    }
    EACH(a, 3) {
        PRODUCT(beta, a, NAN, n, n, gemv, ops[a], n, n, one, A, n, A, 1, zero, C, 1);
        PRODUCT(beta, a, NAN, n, n, gemv_batched, ops[a], n, n, one, As, n, As, 1, zero, batch(C), 1, 1);
    }
    PRODUCT(beta, 0, NAN, n, n, gemv_conj, n, n, one, A, n, A, 1, zero, C, 1);
    PRODUCT(beta, 0, NAN, n, 8, herk_small_reduce, MagmaLower, MagmaNoTrans, 8, n, 1, A, n, 0, C, n, 2);
    EACH(u, 2) {
        PRODUCT(beta, u, NAN, n, n, hemv, sides[u], n, one, A, n, A, 1, zero, C, 1);
        PRODUCT(beta, u, NAN, n, n, symv, sides[u], n, one, A, n, A, 1, zero, C, 1);
        PRODUCT(beta, u, NAN, n, n, hemv_batched, sides[u], n, one, As, n, As, 1, zero, batch(C), 1, 1);
        PRODUCT(beta, u, NAN, n, n * n, hemm_batched, MagmaLeft, sides[u], n, n, one, As, n, As, n, zero, batch(C), n, 1);
        PRODUCT(beta, u, NAN, n, n * n, hemm_batched, MagmaRight, sides[u], n, n, one, As, n, As, n, zero, batch(C), n, 1);
    }
    PRODUCT(empty, 0, 2, 6, n, herk, MagmaLower, MagmaNoTrans, n, 0, 1, A, n, 3, C, n);
    PRODUCT(empty, 0, 2, 6, n, syrk, MagmaLower, MagmaNoTrans, n, 0, one, A, n, three, C, n);
    PRODUCT(empty, 0, 2, 6, n, herk_batched, MagmaLower, MagmaNoTrans, n, 0, 1, As, n, 3, batch(C), n, 1);
    PRODUCT(empty, 0, 2, 6, n, syrk_batched, MagmaLower, MagmaTrans, n, 0, one, As, n, three, batch(C), n, 1);
}

static void refusals(void) {
    magma_int_t sizes[] = {2, 0}, infos[] = {0};
    Z A[] = {4, 0, 2, 2};
    if (magma_zpotrf_vbatched(MagmaUpper, PUT(sizes), batch(PUT(A)), PUT(sizes), PUT(infos), 1, queue) != -1)
        puts("WRONG potrf-batched-upper: potrf_vbatched");
    if (magma_zpotf2_batched(MagmaUpper, 2, batch(PUT(A)), 0, 0, 2, PUT(infos), 0, 1, queue) != -1)
        puts("WRONG potrf-batched-upper: potf2_batched");
}

int main(void) {
    start();
    EACH(a, 3) EACH(pivoted, 2) {
        for (int nrhs = 1; nrhs < 4; nrhs += 2) lu_solves("getrs-batched-transpose", 70, nrhs, ops[a], pivoted);
        if (pivoted || a == 0) lu_solves("batched-solve-long-vector", 3000, 1, ops[a], pivoted);
    }
    EACH(u, 2) {
        EACH(a, 3) {
            triangular_solves("trsv-transpose", PLAIN, 600, 1, sides[u], ops[a]);
            triangular_solves("trsv-batched-workspace", BATCHED, 600, 1, sides[u], ops[a]);
            EACH(form, 2) triangular_solves("trsv-stride", form, 600, 3, sides[u], ops[a]);
        }
        triangular_solves("batched-solve-long-vector", OUT_OF_PLACE, 3000, 1, sides[u], ops[2 * u]);
        EACH(i, 4) indefinite_solves(sides[u], (int[]){1, 2, 1024, 1100}[i]);
    }
    products();
    refusals();
    puts("done");
}
