// MAGMA's own BLAS, plain and batched, and its wrappers of the vendor's.
#include "trials.h"

// An operand of a product, in the shape that `trans` asks for.
template <class T = double>
static Operand<T> factor(Call& c, magma_trans_t trans, int rows, int cols, Layout layout = spaced) {
    return trans == MagmaNoTrans ? c.matrix<T>(rows, cols, general, layout) : c.matrix<T>(cols, rows, general, layout);
}

#define GEMM(T, layout)                                 \
    const magma_trans_t ta = c.trans(), tb = c.trans(); \
    auto X = factor<T>(c, ta, m, k, layout), Y = factor<T>(c, tb, k, n, layout), C = c.matrix<T>(m, n, general, layout)

// The kernels work in groups from 524,280 or 262,140 columns on.
constexpr int a_few_groups = 600000;
#define PRODUCT far(70, 75, 40), rows(), columns(), second(columns(2, a_few_groups)), depth()

CASE(magma_dgemm, PRODUCT) {
    GEMM(double, spaced);
    magma_dgemm(ta, tb, m, n, k, 2, P(X), P(Y), 3, P(C), q);
}

CASE(magmablas_dgemm, PRODUCT) {
    GEMM(double, spaced);
    magmablas_dgemm(ta, tb, m, n, k, 2, P(X), P(Y), 3, P(C), q);
}

CASE(magma_dgemm_batched, PRODUCT, batch()) {
    GEMM(double, spaced);
    magma_dgemm_batched(ta, tb, m, n, k, 2, B(X), B(Y), 3, B(C), count, q);
}

CASE(magmablas_dgemm_batched, PRODUCT, far(20, 20, 9), batch()) {
    GEMM(double, spaced);
    magmablas_dgemm_batched(ta, tb, m, n, k, 2, B(X), B(Y), 3, B(C), count, q);
}

CASE(magmablas_dgemm_batched_smallsq, far(9, 9, 9), batch(2, 2)) {
    GEMM(double, spaced);
    magmablas_dgemm_batched_smallsq(ta, tb, m, n, k, 2, X.array, 0, 0, X.ld, Y.array, 0, 0, Y.ld, 3, C.array, 0, 0,
                                    C.ld, count, q);
}

CASE(magmablas_dgemm_batched_strided, far_batch(20, 25, 9), batch()) {
    GEMM(double, strided);
    magmablas_dgemm_batched_strided(ta, tb, m, n, k, 2, S(X), S(Y), 3, S(C), count, q);
}

CASE(magmablas_dgemm_vbatched, PRODUCT, batch()) {
    GEMM(double, spaced);
    magmablas_dgemm_vbatched(ta, tb, c.varied(m), c.varied(n), c.varied(k), 2, V(X), V(Y), 3, V(C), count, q);
}

CASE(magmablas_hgemm_batched, far(40, 45, 40), columns(), batch()) {
    GEMM(magmaHalf, spaced);
    c.ok(magmablas_hgemm_batched(ta, tb, m, n, k, __float2half(2), B(X), B(Y), __float2half(3), B(C), count, q));
}

CASE(magmablas_dgemm_reduce, far(9, 11, 70), columns(2, 300000), depth()) {
    auto X = c.matrix(k, m), Y = c.matrix(k, n), C = c.matrix(m, n);
    magmablas_dgemm_reduce(m, n, k, 2, P(X), P(Y), 3, P(C), q);
}

#define GEMV(trans, layout)                                                                             \
    const magma_trans_t t = trans;                                                                      \
    auto A = c.matrix(m, n, general, layout), x = c.vector(t == MagmaNoTrans ? n : m, general, layout), \
         y = c.vector(t == MagmaNoTrans ? m : n, general, layout)
#define TALL_AND_WIDE far(140, 135), rows(), padded(second(rows())), padded(columns())

CASE(magmablas_dgemv, TALL_AND_WIDE, second(columns(2, thousands))) {
    GEMV(c.trans(), spaced);
    magmablas_dgemv(t, m, n, 2, P(A), P(x), 3, P(y), q);
}

CASE(magma_dgemv, TALL_AND_WIDE) {
    GEMV(c.trans(), spaced);
    magma_dgemv(t, m, n, 2, P(A), P(x), 3, P(y), q);
}

CASE(magma_daxpy, far(1, 140), columns()) {
    auto x = c.vector(n), y = c.vector(n);
    magma_daxpy(n, 2, P(x), P(y), q);
}

CASE(magma_dscal, far(1, 140), columns()) {
    auto x = c.vector(n);
    magma_dscal(n, 2, P(x), q);
}

CASE(magma_ddot, far(1, 140), padded(columns())) {
    auto x = c.vector(n), y = c.vector(n);
    c.result(magma_ddot(n, P(x), P(y), q));
}

CASE(magma_zdotc, far(1, 140), padded(columns())) {
    auto x = c.vector<magmaDoubleComplex>(n), y = c.vector<magmaDoubleComplex>(n);
    c.result(MAGMA_Z_IMAG(magma_zdotc(n, P(x), P(y), q)));
}

CASE(magma_dnrm2, far(1, 140), padded(columns())) {
    auto x = c.vector(n);
    c.result(magma_dnrm2(n, P(x), q));
}

CASE(magma_dznrm2, far(1, 140), padded(columns())) {
    auto x = c.vector<magmaDoubleComplex>(n);
    c.result(magma_dznrm2(n, P(x), q));
}

CASE(magmablas_dgemv_conj, far(140, 135), rows(), padded(columns())) {
    GEMV(MagmaNoTrans, spaced);
    magmablas_dgemv_conj(m, n, 2, P(A), P(x), 3, P(y), q);
}

CASE(magmablas_dgemv_batched, TALL_AND_WIDE, batch(), second(batch())) {
    GEMV(c.trans(), spaced);
    magmablas_dgemv_batched(t, m, n, 2, B(A), B(x), 3, B(y), count, q);
}

CASE(magmablas_dgemv_batched_smallsq, far(9, 9), batch(2, 2)) {
    GEMV(c.trans(), spaced);
    c.ok(magmablas_dgemv_batched_smallsq(t, n, 2, B(A), B(x), 3, B(y), count, q));
}

CASE(magmablas_dgemv_batched_strided, far_batch(40, 35), batch()) {
    GEMV(c.trans(), strided);
    magmablas_dgemv_batched_strided(t, m, n, 2, S(A), S(x), 3, S(y), count, q);
}

CASE(magmablas_dgemv_batched_strided_smallsq, far_batch(9, 9), batch(2, 2)) {
    GEMV(c.trans(), strided);
    c.ok(magmablas_dgemv_batched_strided_smallsq(t, n, 2, S(A), S(x), 3, S(y), count, q));
}

CASE(magmablas_dgemv_vbatched, TALL_AND_WIDE, batch()) {
    GEMV(c.trans(), spaced);
    magmablas_dgemv_vbatched(t, c.varied(m), c.varied(n), 2, V(A), x.array, x.lds, 3, y.array, y.lds, count, q);
}

CASE(magmablas_dger_batched_core, far(70, 45), rows(), columns(), batch()) {
    GEMV(MagmaTrans, spaced);
    magmablas_dger_batched_core(m, n, 2, x.array, 0, 0, x.ld, x.ld, y.array, 0, 0, y.ld, y.ld, A.array, 0, 0, A.ld,
                                count, q);
}

#define SYMV auto A = c.matrix(n, n), x = c.vector(n), y = c.vector(n)

CASE(magmablas_dsymv, far(200, 200)) {
    SYMV;
    c.ok(magmablas_dsymv(c.uplo(), n, 2, P(A), P(x), 3, P(y), q));
}

// The workspace has the leading dimension of A, and `lwork` has to count it.
CASE(magmablas_dsymv_work, closer(far(640, 640)), closer(far(600, 600)), far(50, 50)) {
    SYMV;
    const int length = A.ld * magma_ceildiv(n, 64);
    c.ok(magmablas_dsymv_work(c.uplo(), n, 2, P(A), P(x), 3, P(y), c.matrix(n, length / A.ld).at, length, q));
}

CASE(magmablas_dsymv_batched, far(100, 100), batch()) {
    SYMV;
    magmablas_dsymv_batched(c.uplo(), n, 2, B(A), B(x), 3, B(y), count, q);
}

CASE(magmablas_dsymv_vbatched, far(100, 100), batch()) {
    SYMV;
    magmablas_dsymv_vbatched(c.uplo(), c.varied(n), 2, V(A), V(x), 3, V(y), count, q);
}

#define SYMM                                     \
    const magma_side_t side = c.side();          \
    const int order = side == MagmaLeft ? m : n; \
    auto A = c.matrix(order, order), X = c.matrix(m, n), C = c.matrix(m, n)
#define SIDED far(70, 75), rows(), columns()

CASE(magmablas_dsymm, SIDED) {
    SYMM;
    magmablas_dsymm(side, c.uplo(), m, n, 2, P(A), P(X), 3, P(C), q);
}

CASE(magmablas_dsymm_batched, SIDED, batch()) {
    SYMM;
    magmablas_dsymm_batched(side, c.uplo(), m, n, 2, B(A), B(X), 3, B(C), count, q);
}

CASE(magmablas_dsymm_vbatched, SIDED, batch()) {
    SYMM;
    magmablas_dsymm_vbatched(side, c.uplo(), c.varied(m), c.varied(n), 2, V(A), V(X), 3, V(C), count, q);
}

#define SYRK                           \
    const magma_trans_t t = c.trans(); \
    [[maybe_unused]] auto X = factor(c, t, n, k), Y = factor(c, t, n, k), C = c.matrix(n, n)
#define UPDATE far(70, 70, 40), depth()

CASE(magmablas_dsyrk, UPDATE) {
    SYRK;
    magmablas_dsyrk(c.uplo(), t, n, k, 2, P(X), 3, P(C), q);
}

CASE(magma_dsyrk, UPDATE) {
    SYRK;
    magma_dsyrk(c.uplo(), t, n, k, 2, P(X), 3, P(C), q);
}

CASE(magmablas_dsyrk_small_reduce, far(9, 9, 70), depth()) {
    SYRK;
    magmablas_dsyrk_small_reduce(c.uplo(), t, n, k, 2, P(X), 3, P(C), 3, q);
}

CASE(magmablas_dsyrk_batched, UPDATE, batch()) {
    SYRK;
    magmablas_dsyrk_batched(c.uplo(), t, n, k, 2, B(X), 3, B(C), count, q);
}

CASE(magmablas_dsyrk_vbatched, UPDATE, batch()) {
    SYRK;
    magmablas_dsyrk_vbatched(c.uplo(), t, c.varied(n), c.varied(k), 2, V(X), 3, V(C), count, q);
}

CASE(magmablas_dsyr2k, UPDATE) {
    SYRK;
    magmablas_dsyr2k(c.uplo(), t, n, k, 2, P(X), P(Y), 3, P(C), q);
}

CASE(magmablas_dsyr2k_batched, far(70, 70, 40), batch()) {
    SYRK;
    magmablas_dsyr2k_batched(c.uplo(), t, n, k, 2, B(X), B(Y), 3, B(C), count, q);
}

CASE(magmablas_dsyr2k_vbatched, far(70, 70, 40), batch()) {
    SYRK;
    magmablas_dsyr2k_vbatched(c.uplo(), t, c.varied(n), c.varied(k), 2, V(X), V(Y), 3, V(C), count, q);
}

CASE(magmablas_dsyr2k_mgpu2, UPDATE) {
    auto X = c.matrix(n, k), Y = c.matrix(n, k), C = c.matrix(n, n);
    magma_queue_t queues[1][20] = {{q}};
    magmablas_dsyr2k_mgpu2(MagmaLower, MagmaNoTrans, n, k, 2, &X.at, X.ld, 0, &Y.at, Y.ld, 0, 3, &C.at, C.ld, 0, 1, 32,
                           queues, 1);
}

#define TRIANGULAR                               \
    const magma_side_t side = c.side();          \
    const magma_uplo_t uplo = c.uplo();          \
    const magma_trans_t t = c.trans();           \
    const int order = side == MagmaLeft ? m : n; \
    auto A = c.matrix(order, order, dominant), X = c.matrix(m, n)
#define OPTIONS side, uplo, t, MagmaNonUnit

#define PLAIN(routine, ...)                       \
    CASE(routine, __VA_ARGS__) {                  \
        TRIANGULAR;                               \
        routine(OPTIONS, m, n, 2, P(A), P(X), q); \
    }
#define BATCHED(routine, ...)                            \
    CASE(routine, __VA_ARGS__) {                         \
        TRIANGULAR;                                      \
        routine(OPTIONS, m, n, 2, B(A), B(X), count, q); \
    }
#define VBATCHED(routine, ...)                                               \
    CASE(routine, __VA_ARGS__) {                                             \
        TRIANGULAR;                                                          \
        routine(OPTIONS, c.varied(m), c.varied(n), 2, V(A), V(X), count, q); \
    }

PLAIN(magma_dtrsm, SIDED)
PLAIN(magmablas_dtrsm, far(270, 9), far(9, 270), rows(), columns())
PLAIN(magmablas_dtrmm, SIDED)
BATCHED(magmablas_dtrmm_batched, SIDED, batch())
BATCHED(magmablas_dtrsm_batched, SIDED, batch())
VBATCHED(magmablas_dtrmm_vbatched, SIDED, batch())
VBATCHED(magmablas_dtrsm_vbatched, SIDED, batch())
// These two take 32 kB for each matrix, and do without from 524,288 matrices on.
BATCHED(magmablas_dtrsm_inv_batched, far(140, 9), far(9, 140), columns(2, a_few_groups), batch(), batch(3, 2, 530000))
VBATCHED(magmablas_dtrsm_inv_vbatched, far(140, 9), far(9, 140), columns(2, a_few_groups), batch(), batch(3, 2, 530000))

// The inverses of the diagonal blocks have 128 columns each.
CASE(magmablas_dtrtri_diag, far(256, 256)) {
    auto A = c.matrix(n, n, dominant);
    magmablas_dtrtri_diag(c.uplo(), MagmaNonUnit, n, P(A), c.list(n * 128, zeros).at, q);
}

CASE(magmablas_dtrtri_diag_batched, far(256, 256)) {
    auto A = c.matrix(n, n, dominant);
    magmablas_dtrtri_diag_batched(c.uplo(), MagmaNonUnit, n, B(A), c.list(n * 128, zeros).array, 1, count, q);
}

CASE(magmablas_dtrtri_diag_vbatched, far(256, 256)) {
    auto A = c.matrix(n, n, dominant);
    magmablas_dtrtri_diag_vbatched(c.uplo(), MagmaNonUnit, n, c.varied(n), V(A), c.list(n * 128, zeros).array, 1, count,
                                   q);
}

#define TRSV                            \
    const magma_uplo_t uplo = c.uplo(); \
    const magma_trans_t t = c.trans();  \
    auto A = c.matrix(n, n, dominant), x = c.vector(n)

CASE(magmablas_dtrmv, far(100, 100)) {
    TRSV;
    magmablas_dtrmv(uplo, t, MagmaNonUnit, n, P(A), P(x), q);
}

CASE(magmablas_dtrsv, far(270, 270)) {
    TRSV;
    magmablas_dtrsv(uplo, t, MagmaNonUnit, n, P(A), P(x), q);
}

CASE(magmablas_dtrsv_batched, far(270, 270), batch()) {
    TRSV;
    magmablas_dtrsv_batched(uplo, t, MagmaNonUnit, n, B(A), B(x), count, q);
}

// The steps of the band solver, for one diagonal on each side.
#define BAND [[maybe_unused]] auto A = c.matrix(4, m, positive), X = c.matrix(m, n)

static int** neighbours(Call& c) {
    std::vector<int> pivots;
    for (int i = 0; i < c.m; i++) pivots.push_back(i + 1 + (i % 2 == 0 && i + 1 < c.m));
    return c.upload(std::vector<int*>(c.count, c.upload(pivots)));
}

CASE(magmablas_dgbtrs_swap_batched, far(40, 9), columns(), batch()) {
    BAND;
    magmablas_dgbtrs_swap_batched(n, B(X), neighbours(c), 0, count, q);
}

CASE(magmablas_dgbtrs_upper_columnwise_batched, far(40, 9), columns(), batch()) {
    BAND;
    magmablas_dgbtrs_upper_columnwise_batched(m, 1, 1, n, m - 1, B(A), B(X), count, q);
}

CASE(magmablas_dgbtrs_lower_blocked_batched, far(40, 9), columns(), batch()) {
    BAND;
    c.ok(magmablas_dgbtrs_lower_blocked_batched(m, 1, 1, n, B(A), neighbours(c), B(X), count, q));
}

CASE(magmablas_dgbtrs_upper_blocked_batched, far(40, 9), columns(), batch()) {
    BAND;
    c.ok(magmablas_dgbtrs_upper_blocked_batched(m, 1, 1, n, B(A), B(X), count, q));
}
