// The `magmablas_` routines that copy, set, convert, scale, swap or measure a matrix.
#include "trials.h"

extern "C" void magmablas_dtranspose_batched_stride(int m, int n, int stride, double* dA, int ldda, double* dAT,
                                                    int lddat, int count, magma_queue_t queue);

typedef magmaDoubleComplex Complex;

// lacpy and laset cut a matrix into parts of this size.
constexpr int one_part = 65535 * 64;

#define EVERY_SHAPE far(140, 135), rows(), columns()
#define EVERY_BATCH far(140, 135), rows(), twice(columns()), batch()

CASE(magmablas_dlacpy, far(140, 135), rows(2, one_part), columns(2, one_part), second(columns(2, 4200000))) {
    auto A = c.matrix(m, n), C = c.matrix(m, n);
    magmablas_dlacpy(c.part(), m, n, P(A), P(C), q);
}

CASE(magmablas_dlacpy_batched, EVERY_BATCH, second(columns(2, 4200000))) {
    auto A = c.matrix(m, n), C = c.matrix(m, n);
    magmablas_dlacpy_batched(c.part(), m, n, B(A), B(C), count, q);
}

CASE(magmablas_dlacpy_vbatched, EVERY_BATCH, twice(second(columns(2, 4200000)))) {
    auto A = c.matrix(m, n), C = c.matrix(m, n);
    magmablas_dlacpy_vbatched(c.part(), m, n, c.varied(m), c.varied(n), V(A), V(C), count, q);
}

CASE(magmablas_dlacpy_conj, far(1, 70), columns()) {
    auto x = c.vector(n), y = c.vector(n);
    magmablas_dlacpy_conj(n, P(x), P(y), q);
}

// With MagmaLower these two exchange the rows that `pairs` names, in a square matrix.
template <class Routine>
static void copy_symmetric(Call& c, Routine routine) {
    const magma_uplo_t part = c.part();
    const int m = c.m, n = c.n, order = part == MagmaLower ? m : n;
    auto A = c.matrix(m, order), C = c.matrix(m, order);
    std::vector<int> pairs, identity;
    for (int i = 0; part == MagmaLower && i < m; i++) pairs.insert(pairs.end(), {i, i}), identity.push_back(i);
    pairs.push_back(0), identity.push_back(0);
    routine(part, m, n, c.upload(pairs), c.upload(identity), P(A), P(C), c.queue);
}

CASE(magmablas_dlacpy_sym_in, far(70, 40), rows(), columns()) { copy_symmetric(c, magmablas_dlacpy_sym_in); }
CASE(magmablas_dlacpy_sym_out, far(70, 40), rows(), columns()) { copy_symmetric(c, magmablas_dlacpy_sym_out); }

CASE(magmablas_dlaset, far(140, 135), rows(2, one_part), columns(2, one_part), second(columns(2, 4200000))) {
    auto A = c.matrix(m, n);
    magmablas_dlaset(c.part(), m, n, 2, 3, P(A), q);
}

CASE(magmablas_dlaset_batched, EVERY_BATCH, second(columns(2, 4200000))) {
    auto A = c.matrix(m, n);
    magmablas_dlaset_batched(c.part(), m, n, 2, 3, B(A), count, q);
}

CASE(magmablas_dlaset_vbatched, EVERY_BATCH, twice(second(columns(2, 4200000)))) {
    auto A = c.matrix(m, n);
    magmablas_dlaset_vbatched(c.part(), m, n, c.varied(m), c.varied(n), 2, 3, V(A), count, q);
}

CASE(magmablas_dlaset_band, EVERY_SHAPE) {
    auto A = c.matrix(m, n);
    magmablas_dlaset_band(c.uplo(), m, n, 2, 2, 3, P(A), q);
}

CASE(magmablas_dgeadd, EVERY_SHAPE) {
    auto A = c.matrix(m, n), C = c.matrix(m, n);
    magmablas_dgeadd(m, n, 2, P(A), P(C), q);
}

CASE(magmablas_dgeadd2, EVERY_SHAPE) {
    auto A = c.matrix(m, n), C = c.matrix(m, n);
    magmablas_dgeadd2(m, n, 2, P(A), 3, P(C), q);
}

CASE(magmablas_dgeadd_batched, EVERY_BATCH) {
    auto A = c.matrix(m, n), C = c.matrix(m, n);
    magmablas_dgeadd_batched(m, n, 2, B(A), B(C), count, q);
}

CASE(magmablas_dgeam, far(70, 45), second(rows()), columns()) {
    const magma_trans_t first = c.trans(), other = c.trans();
    auto X = first == MagmaNoTrans ? c.matrix(m, n) : c.matrix(n, m);
    auto Y = other == MagmaNoTrans ? c.matrix(m, n) : c.matrix(n, m), C = c.matrix(m, n);
    magmablas_dgeam(first, other, m, n, 2, P(X), 3, P(Y), P(C), q);
}

CASE(magmablas_dtranspose, EVERY_SHAPE) {
    auto A = c.matrix(m, n), T = c.matrix(n, m);
    magmablas_dtranspose(m, n, P(A), P(T), q);
}

CASE(magmablas_ztranspose_conj, EVERY_SHAPE) {
    auto A = c.matrix<Complex>(m, n), T = c.matrix<Complex>(n, m);
    magmablas_ztranspose_conj(m, n, P(A), P(T), q);
}

CASE(magmablas_dtranspose_batched, far(70, 45), rows(), columns(), batch()) {
    auto A = c.matrix(m, n), T = c.matrix(n, m);
    magmablas_dtranspose_batched(m, n, B(A), B(T), count, q);
}

CASE(magmablas_dtranspose_batched_stride, far_batch(70, 45), rows(), columns(), batch()) {
    auto A = c.matrix(m, n, general, strided), T = c.matrix(n, m, general, strided);
    magmablas_dtranspose_batched_stride(m, n, A.stride, P(A), P(T), count, q);
}

CASE(magmablas_dtranspose_inplace, far(70, 70), far(64, 64)) {
    auto A = c.matrix(n, n);
    magmablas_dtranspose_inplace(n, P(A), q);
}

CASE(magmablas_ztranspose_conj_inplace, far(70, 70), far(64, 64)) {
    auto A = c.matrix<Complex>(n, n);
    magmablas_ztranspose_conj_inplace(n, P(A), q);
}

// These four take two queues, and the columns in blocks.
template <class Routine>
static void in_blocks(Call& c, Routine routine) {
    const int block = c.is_far ? 32 : c.n > 26 ? 100000 : 8;
    magma_queue_t queues[1][2] = {{c.queue}};
    magma_queue_create(0, &queues[0][1]);
    auto A = c.host_matrix(c.m, c.n), T = c.matrix(c.n, c.m);
    routine(block, A, T, c.work(size_t(2) * block * c.m), queues);
    magma_queue_sync(queues[0][1]);
    magma_queue_destroy(queues[0][1]);
}

CASE(magmablas_dsetmatrix_transpose, EVERY_SHAPE) {
    in_blocks(c, [&](int nb, auto A, auto T, double* work, auto queues) {
        magmablas_dsetmatrix_transpose(m, n, nb, P(A), P(T), work, m, queues[0]);
    });
}

CASE(magmablas_dgetmatrix_transpose, EVERY_SHAPE) {
    in_blocks(c, [&](int nb, auto A, auto T, double* work, auto queues) {
        magmablas_dgetmatrix_transpose(m, n, nb, P(T), P(A), work, m, queues[0]);
    });
}

CASE(magmablas_dsetmatrix_transpose_mgpu, far(140, 135)) {
    in_blocks(c, [&](int nb, auto A, auto T, double* work, auto queues) {
        magmablas_dsetmatrix_transpose_mgpu(1, m, n, nb, P(A), &T.at, T.ld, &work, m, queues);
    });
}

CASE(magmablas_dgetmatrix_transpose_mgpu, far(140, 135)) {
    in_blocks(c, [&](int nb, auto A, auto T, double* work, auto queues) {
        magmablas_dgetmatrix_transpose_mgpu(1, m, n, nb, &T.at, T.ld, P(A), &work, m, queues);
    });
}

CASE(magmablas_dsymmetrize, far(140, 140)) {
    auto A = c.matrix(n, n);
    magmablas_dsymmetrize(c.uplo(), n, P(A), q);
}

// In the `batch` trial, the tiles are the members of the batch, side by side.
CASE(magmablas_dsymmetrize_tiles, far(140, 140), batch(2, 2)) {
    auto A = c.matrix(n, n);
    if (c.is_far) magmablas_dsymmetrize_tiles(c.uplo(), n / 2, P(A), 2, n / 2, n / 2, q);
    if (!c.is_far) magmablas_dsymmetrize_tiles(c.uplo(), n, P(A), count, 0, n, q);
}

#define CONVERSION(routine, From, To, trials, ...)               \
    CASE(routine, trials) {                                      \
        auto A = c.matrix<From>(m, n);                           \
        auto C = c.matrix<To>(m, n);                             \
        [[maybe_unused]] int* info = c.host_list<int>(1, zeros); \
        routine(__VA_ARGS__);                                    \
    }
#define SQUARE far(140, 140)
#define WHOLE_PARTS far(140, 135), rows(2, one_part), columns(2, one_part)

CONVERSION(magmablas_dlag2s, double, float, EVERY_SHAPE, m, n, P(A), P(C), q, info)
CONVERSION(magmablas_slag2d, float, double, EVERY_SHAPE, m, n, P(A), P(C), q, info)
CONVERSION(magmablas_dlat2s, double, float, SQUARE, c.uplo(), n, P(A), P(C), q, info)
CONVERSION(magmablas_slat2d, float, double, SQUARE, c.uplo(), n, P(A), P(C), q, info)
CONVERSION(magmablas_slag2h, float, magmaHalf, EVERY_SHAPE, m, n, P(A), P(C), info, q)
CONVERSION(magmablas_hlag2s, magmaHalf, float, EVERY_SHAPE, m, n, P(A), P(C), q)
CONVERSION(magmablas_slag2h_batched, float, magmaHalf, EVERY_BATCH, m, n, B(A), B(C), info, count, q)
CONVERSION(magmablas_hlag2s_batched, magmaHalf, float, EVERY_BATCH, m, n, B(A), B(C), count, q)
CONVERSION(magmablas_convert_dp2hp, double, magmaHalf, WHOLE_PARTS, m, n, P(A), P(C), q)
CONVERSION(magmablas_convert_sp2hp, float, magmaHalf, WHOLE_PARTS, m, n, P(A), P(C), q)
CONVERSION(magmablas_convert_hp2dp, magmaHalf, double, WHOLE_PARTS, m, n, P(A), P(C), q)
CONVERSION(magmablas_convert_hp2sp, magmaHalf, float, WHOLE_PARTS, m, n, P(A), P(C), q)

CASE(magmablas_dlascl, EVERY_SHAPE) {
    auto A = c.matrix(m, n);
    magmablas_dlascl(c.part(), 0, 0, 2, 3, m, n, P(A), q, c.host_list<int>(1, zeros));
}

CASE(magmablas_dlascl2, EVERY_SHAPE) {
    auto A = c.matrix(m, n);
    magmablas_dlascl2(c.part(), m, n, c.list(m).at, P(A), q, c.host_list<int>(1, zeros));
}

CASE(magmablas_dlascl_diag, far(170, 170), second(columns(1, 10500000))) {
    auto D = c.matrix(m, m, positive), A = c.matrix(m, n);
    magmablas_dlascl_diag(c.uplo(), m, n, P(D), P(A), q, c.host_list<int>(1, zeros));
}

// It has two columns, which never lie 2^31 elements apart.
CASE(magmablas_dlascl_2x2, far(70, 2)) {
    auto W = c.matrix(m + 2, 2), A = c.matrix(m, 2);
    magmablas_dlascl_2x2(c.uplo(), m, P(W), P(A), q, c.host_list<int>(1, zeros));
}

CASE(magmablas_dlange, far(140, 135), padded(rows()), padded(second(rows())), padded(columns()),
     padded(second(columns(2, thousands)))) {
    const magma_norm_t norm = c.choose({MagmaInfNorm, MagmaOneNorm, MagmaMaxNorm});
    auto A = c.matrix(m, n);
    c.result(magmablas_dlange(norm, m, n, P(A), c.work(m + n), m + n, q));
}

CASE(magmablas_dlansy, far(140, 140), far(128, 128)) {
    const magma_norm_t norm = c.choose({MagmaInfNorm, MagmaMaxNorm});
    auto A = c.matrix(n, n);
    c.result(magmablas_dlansy(norm, c.uplo(), n, P(A), c.work(n), n, q));
}

CASE(magmablas_dnrm2_cols, far(140, 20), padded(rows()), columns(2, thousands)) {
    auto A = c.matrix(m, n);
    magmablas_dnrm2_cols(m, n, P(A), c.list(n).at, q);
}

CASE(magmablas_dnrm2_check, far(140, 20), padded(rows())) {
    auto A = c.matrix(m, n);
    magmablas_dnrm2_check(m, n, P(A), c.list(n).at, c.list(n + 1, positive).at, q);
}

CASE(magmablas_dnrm2_row_check_adjust, far(1, 300), columns()) {
    auto x = c.vector(n), norms = c.list(n, positive), first_norms = c.list(n, positive);
    magmablas_dnrm2_row_check_adjust(n, 1e-8, norms.at, first_norms.at, P(x), c.work(n + 257), q);
}

CASE(magmablas_ddiinertia, far(140, 140)) {
    auto A = c.matrix(n, n);
    c.ok(magmablas_ddiinertia(n, P(A), c.list<int>(3, zeros).at, q));
}

CASE(magmablas_dsiinertia, far(140, 140)) {
    auto A = c.matrix(n, n);
    std::vector<int> two_by_two;
    for (int i = 0; i < n; i++) two_by_two.push_back(i % 4 < 2 ? i + 1 : -(i | 1));
    c.ok(magmablas_dsiinertia(c.uplo(), n, P(A), c.upload(two_by_two), c.list<int>(3, zeros).at, q));
}

CASE(magmablas_dswap, far(1, 140), columns()) {
    auto x = c.vector(n), y = c.vector(n);
    magmablas_dswap(n, P(x), P(y), q);
}

// These take the transpose, so they swap columns.
CASE(magmablas_dlaswp, far(140, 70), rows(9)) {
    auto A = c.matrix(m, n);
    magmablas_dlaswp(m, P(A), 1, n, c.host_list<int>(n, swaps), 1, q);
}

CASE(magmablas_dlaswp2, far(140, 70), rows(9)) {
    auto A = c.matrix(m, n);
    magmablas_dlaswp2(m, P(A), 1, n, c.list<int>(n, swaps).at, 1, q);
}

CASE(magmablas_hlaswp, far(140, 70), rows(9)) {
    auto A = c.matrix<magmaHalf>(m, n);
    magmablas_hlaswp(m, P(A), 1, n, c.host_list<int>(n, swaps), 1, q);
}

CASE(magmablas_dlaswpx, far(70, 70), columns(9)) {
    auto A = c.matrix(m, n);
    const bool is_by_rows = c.choose({true, false});
    magmablas_dlaswpx(n, A.at, is_by_rows ? 1 : A.ld, is_by_rows ? A.ld : 1, 1, m, c.host_list<int>(m, swaps), 1, q);
}

CASE(magmablas_dlaswp_sym, far(70, 70)) {
    auto A = c.matrix(n, n);
    magmablas_dlaswp_sym(n, P(A), 1, 1, c.host_list<int>(n, swaps), 1, q);
}

CASE(magmablas_dslaswp, far(70, 40), columns(5)) {
    auto A = c.matrix(m, n);
    auto single = c.matrix<float>(m, n);
    std::vector<int> reversed;
    for (int i = m - 1; i >= 0; i--) reversed.push_back(i);
    magmablas_dslaswp(n, P(A), P(single), m, c.upload(reversed), c.choose({1, -1}), q);
}

CASE(magmablas_dswapblk, far(70, 70), padded(rows()), columns(9)) {
    auto A = c.matrix(m, n), C = c.matrix(m, n);
    const int pivots[] = {m, m - 1, 4};
    magmablas_dswapblk(c.choose({MagmaColMajor, MagmaRowMajor}), n, P(A), P(C), 1, 3, pivots, 1, 0, q);
}

CASE(magmablas_dswapdblk, far(100, 100)) {
    auto A = c.matrix(n, n), C = c.matrix(n, n);
    magmablas_dswapdblk(n, 32, P(A), 1, P(C), 1, q);
}

CASE(magmablas_daxpycp, rows()) {
    auto r = c.list(m), x = c.list(m), b = c.list(m);
    magmablas_daxpycp(m, r.at, x.at, b.at, q);
}

CASE(magmablas_dsaxpycp, rows()) {
    auto r = c.list<float>(m);
    auto x = c.list(m), b = c.list(m), w = c.list(m);
    magmablas_dsaxpycp(m, r.at, x.at, b.at, w.at, q);
}

CASE(magmablas_dextract_diag_sqrt, far(70, 70)) {
    auto A = c.matrix(n, n, positive), d = c.vector(n);
    magmablas_dextract_diag_sqrt(n, n, P(A), P(d), q);
}

CASE(magmablas_dscal_shift_hpd, far(70, 70)) {
    auto A = c.matrix(n, n), d = c.vector(n, positive);
    magmablas_dscal_shift_hpd(c.uplo(), n, P(A), P(d), 2, 3, 0.5, q);
}

CASE(magmablas_ddimv_invert, far(1, 70), columns()) {
    auto d = c.vector(n, positive), x = c.vector(n), y = c.vector(n);
    magmablas_ddimv_invert(n, 2, P(d), P(x), 3, P(y), q);
}

CASE(magmablas_dlarfg, far(1, 600), padded(columns())) {
    auto x = c.vector(n), alpha = c.list(1), tau = c.list(1);
    magmablas_dlarfg(n + 1, alpha.at, P(x), tau.at, q);
}

CASE(magmablas_dlarft_dtrmv_sm32x32, far(20, 20)) {
    auto in = c.matrix(n, n), out = c.matrix(n, n);
    magmablas_dlarft_dtrmv_sm32x32(n, n, c.list(n).at, P(in), P(out), q);
}

CASE(magmablas_dlarft_dtrmv_sm32x32_batched, far(20, 20), batch()) {
    auto in = c.matrix(n, n), out = c.matrix(n, n);
    magmablas_dlarft_dtrmv_sm32x32_batched(n, n, c.list(n).array, 0, in.array, 0, 0, in.ld, out.array, 0, 0, out.ld,
                                           count, q);
}

CASE(magmablas_dlarft_recdtrmv_sm32x32, far(20, 20)) {
    auto R = c.matrix(m, n), T = c.matrix(n, n);
    magmablas_dlarft_recdtrmv_sm32x32(m, n, c.list(n).at, P(R), P(T), q);
}

CASE(magmablas_dlarft_recdtrmv_sm32x32_batched, far(20, 20), batch()) {
    auto R = c.matrix(m, n), T = c.matrix(n, n);
    magmablas_dlarft_recdtrmv_sm32x32_batched(m, n, c.list(n).array, 0, R.array, 0, 0, R.ld, T.array, 0, 0, T.ld, count,
                                              q);
}

// Every member of a batch shares these butterflies.
static double* butterflies(Call& c, int n) { return c.list(2 * n, positive).at; }

CASE(magmablas_dprbt, far(72, 72)) {
    auto A = c.matrix(n, n);
    double *u = butterflies(c, n), *v = butterflies(c, n);
    magmablas_dprbt(n, P(A), u, v, q);
}

CASE(magmablas_dprbt_batched, far(72, 72), batch(4, 4)) {
    auto A = c.matrix(n, n);
    double *u = butterflies(c, n), *v = butterflies(c, n);
    magmablas_dprbt_batched(n, B(A), u, v, count, q);
}

#define BUTTERFLY(routine, trial, ...)                 \
    CASE(routine, far(72, 9), trial) {                 \
        auto C = c.matrix(m, n);                       \
        routine(m, n, butterflies(c, m), __VA_ARGS__); \
    }

BUTTERFLY(magmablas_dprbt_mv, columns(4, thousands), P(C), q)
BUTTERFLY(magmablas_dprbt_mtv, columns(4, thousands), P(C), q)
BUTTERFLY(magmablas_dprbt_mv_batched, batch(4), B(C), count, q)
BUTTERFLY(magmablas_dprbt_mtv_batched, batch(4), B(C), count, q)
