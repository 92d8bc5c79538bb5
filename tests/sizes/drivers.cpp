// The factorizations, solvers and eigensolvers of the sets `pytorch`, `jax` and `linalg`. The `far` sizes are past the
// points at which MAGMA stops handing the whole matrix to LAPACK. A complex case stands where the complex routine has a
// source of its own.
#include <algorithm>

#include "trials.h"

typedef magmaDoubleComplex Complex;

static int info;

// Sizes a workspace on the host by a query. `routine` takes the workspace and its length.
template <class T, class Routine>
static void with_workspace(Call& c, Routine routine) {
    T size;
    c.ok(routine(&size, -1));
    const int length = reinterpret_cast<double&>(size);
    c.ok(routine(c.host_work<T>(length), length));
}

CASE(magma_dgetrf_gpu, far(40, 30), far(600, 600), far(700, 520), padded(rows(3)), columns(3)) {
    auto A = c.matrix(m, n);
    c.ok(magma_dgetrf_gpu(m, n, P(A), c.host_list<int>(std::min(m, n), zeros), &info));
}

CASE(magma_dgetrf_nopiv_gpu, far(20, 20), far(150, 140), rows(3), columns(3)) {
    auto A = c.matrix(m, n, dominant);
    c.ok(magma_dgetrf_nopiv_gpu(m, n, P(A), &info));
}

CASE(magma_dgetrs_gpu, far(70, 9), far(70, 1), columns(3), second(columns(3))) {
    auto A = c.matrix(m, m, dominant), X = c.matrix(m, n);
    c.ok(magma_dgetrs_gpu(c.trans(), m, n, P(A), c.host_list<int>(m, swaps), P(X), &info));
}

CASE(magma_dgetri_gpu, far(600, 600)) {
    auto A = c.matrix(n, n, dominant);
    const int length = n * magma_get_dgetri_nb(n);
    c.ok(magma_dgetri_gpu(n, P(A), c.host_list<int>(n, swaps), c.work(length), length, &info));
}

CASE(magma_dpotrf_gpu, far(40, 40), far(1100, 1100)) {
    auto A = c.matrix(n, n, dominant);
    c.ok(magma_dpotrf_gpu(c.uplo(), n, P(A), &info));
}

CASE(magma_dpotrs_gpu, far(70, 9), far(70, 1), columns(3)) {
    auto A = c.matrix(m, m, dominant), X = c.matrix(m, n);
    c.ok(magma_dpotrs_gpu(c.uplo(), m, n, P(A), P(X), &info));
}

CASE(magma_dsytrf_gpu, far(230, 230)) {
    auto A = c.matrix(n, n);
    c.ok(magma_dsytrf_gpu(c.uplo(), n, P(A), c.host_list<int>(n, zeros), &info));
}

CASE(magma_zhetrf_gpu, far(230, 230)) {
    auto A = c.matrix<Complex>(n, n);
    c.ok(magma_zhetrf_gpu(c.uplo(), n, P(A), c.host_list<int>(n, zeros), &info));
}

CASE(magma_dgeqrf_gpu, far(20, 20), far(150, 140), padded(rows(3)), columns(3)) {
    auto A = c.matrix(m, n);
    double* T = c.work(size_t(2 * std::min(m, n) + magma_roundup(n, 32)) * magma_get_dgeqrf_nb(m, n));
    c.ok(magma_dgeqrf_gpu(m, n, P(A), c.host_list(std::min(m, n)), T, &info));
}

CASE(magma_dgeqrf2_gpu, far(20, 20), far(150, 140), padded(rows(3)), columns(3)) {
    auto A = c.matrix(m, n);
    c.ok(magma_dgeqrf2_gpu(m, n, P(A), c.host_list(std::min(m, n)), &info));
}

// In the `columns` trial, n counts the right-hand sides of a square system.
CASE(magma_dgels_gpu, far(150, 140, 9), padded(rows(3)), columns(3)) {
    const int cols = std::min(m, n), sides = n > m ? n : k;
    auto A = c.matrix(m, cols), X = c.matrix(m, sides);
    with_workspace<double>(c, [&](double* work, int length) {
        return magma_dgels_gpu(MagmaNoTrans, m, cols, sides, P(A), P(X), work, length, &info);
    });
}

// With 4.3 million columns, the workspace has more than 2 GiB. That trial fixes the pivots, which saves the norms.
CASE(magma_dgeqp3_gpu, far(80, 70), padded(rows(3)), padded(columns(2, thousands)), second(columns(2, 4300000))) {
    auto A = c.matrix(m, n);
    int* pivots = c.host_work<int>(n);
    pivots[0] = pivots[1] = c.choose({0, 1});
    const int length = (n + 1) * magma_get_dgeqp3_nb(m, n) + 2 * n;
    c.ok(magma_dgeqp3_gpu(m, n, P(A), pivots, c.list(std::min(m, n)).at, c.work(length), length, &info));
    for (int j = 0; j < std::min(m, n); j++) c.result(c.short_index(pivots[j] - 1, n));
}

// The reduction has a faster form for the leading dimensions with which its workspace can be counted.
CASE(magma_dsyevd_gpu, far(20, 20), far(200, 200), closer(far(300, 300))) {
    const magma_vec_t job = c.choose({MagmaVec, MagmaNoVec});
    const magma_uplo_t uplo = c.uplo();
    auto A = c.matrix(n, n);
    double *values = c.host_list(n), *copy = c.host_work(size_t(n) * A.ld);
    with_workspace<double>(c, [&](double* work, int length) {
        return magma_dsyevd_gpu(job, uplo, n, P(A), values, copy, A.ld, work, length, c.host_work<int>(3 + 5 * n),
                                3 + 5 * n, &info);
    });
}

CASE(magma_zheevd_gpu, far(20, 20), far(200, 200)) {
    const magma_vec_t job = c.choose({MagmaVec, MagmaNoVec});
    const magma_uplo_t uplo = c.uplo();
    auto A = c.matrix<Complex>(n, n);
    const int reals = 1 + 5 * n + 2 * n * n, integers = 3 + 5 * n;
    double* values = c.host_list(n);
    Complex* copy = c.host_work<Complex>(size_t(n) * A.ld);
    with_workspace<Complex>(c, [&](Complex* work, int length) {
        return magma_zheevd_gpu(job, uplo, n, P(A), values, copy, A.ld, work, length, c.host_work(reals), reals,
                                c.host_work<int>(integers), integers, &info);
    });
}

CASE(magma_dgeev, far(200, 200)) {
    auto A = c.host_matrix(n, n), L = c.host_matrix(n, n), R = c.host_matrix(n, n);
    double *real = c.host_list(n), *imaginary = c.host_list(n);
    with_workspace<double>(c, [&](double* work, int length) {
        return magma_dgeev(MagmaVec, MagmaVec, n, P(A), real, imaginary, P(L), P(R), work, length, &info);
    });
}

CASE(magma_zgeev, far(200, 200)) {
    auto A = c.host_matrix<Complex>(n, n), L = c.host_matrix<Complex>(n, n), R = c.host_matrix<Complex>(n, n);
    Complex* values = c.host_list<Complex>(n);
    with_workspace<Complex>(c, [&](Complex* work, int length) {
        return magma_zgeev(MagmaVec, MagmaVec, n, P(A), values, P(L), P(R), work, length, c.host_work(2 * n), &info);
    });
}

// The shapes lead to each of gesdd's paths. `routine` takes the job, A, the singular values, U and VT.
template <class T, class Routine>
static void decompose(Call& c, Routine routine) {
    // The other jobs are refused for rows that span 2^31 elements; tests/faults/workspace-size.c shows that.
    const magma_vec_t job = c.spacing == far_apart
                                ? c.choose({MagmaSomeVec, MagmaOverwriteVec})
                                : c.choose({MagmaSomeVec, MagmaOverwriteVec, MagmaNoVec, MagmaAllVec});
    const int least = std::min(c.m, c.n);
    auto A = c.host_matrix<T>(c.m, c.n);
    auto U = c.host_matrix<T>(c.m, job == MagmaAllVec ? c.m : least),
         VT = c.host_matrix<T>(job == MagmaAllVec ? c.n : least, c.n);
    double* values = c.host_list(least);
    with_workspace<T>(c, [&](T* work, int length) {
        return routine(job, A, values, U, VT, work, length, c.host_work<int>(8 * least));
    });
}

#define PATHS                                                                                                  \
    far(250, 130), closer(far(250, 130)), closer(far(225, 130)), closer(far(140, 130)), closer(far(130, 140)), \
        closer(far(130, 225)), closer(far(130, 250)), padded(rows(3)), padded(columns(3))

CASE(magma_dgesdd, PATHS, padded(second(rows(3))), padded(second(columns(3)))) {
    decompose<double>(c,
                      [&](auto job, auto A, double* values, auto U, auto VT, double* work, int length, int* integers) {
                          return magma_dgesdd(job, m, n, P(A), values, P(U), P(VT), work, length, integers, &info);
                      });
}

CASE(magma_zgesdd, PATHS, padded(second(rows(3))), padded(second(columns(3)))) {
    const size_t least = std::min(m, n);
    double* reals = c.host_work(least * (5 * least + 7 + 2 * std::max(m, n)));
    decompose<Complex>(
        c, [&](auto job, auto A, double* values, auto U, auto VT, Complex* work, int length, int* integers) {
            return magma_zgesdd(job, m, n, P(A), values, P(U), P(VT), work, length, reals, integers, &info);
        });
}

static int* infos(Call& c) { return c.list<int>(1, zeros).at; }

CASE(magma_dgetrf_batched, far(9, 9), far(150, 140), far(1100, 20), padded(rows(3)), columns(3), batch(3, 3),
     batch(4, 3)) {
    auto A = c.matrix(m, n);
    int** pivots = c.list<int>(std::min(m, n), zeros).array;
    c.ok(magma_dgetrf_batched(m, n, B(A), pivots, infos(c), count, q));
}

CASE(magma_dgetrf_nopiv_batched, far(9, 9), far(300, 140), rows(3), columns(3), batch(3, 3)) {
    auto A = c.matrix(m, n, dominant);
    c.ok(magma_dgetrf_nopiv_batched(m, n, B(A), infos(c), count, q));
}

CASE(magma_dgetrs_batched, far(70, 9), far(140, 1), columns(3), batch(), second(batch(3, 1))) {
    auto A = c.matrix(m, m, dominant), X = c.matrix(m, n);
    c.ok(magma_dgetrs_batched(c.trans(), m, n, B(A), c.list<int>(m, swaps).array, B(X), count, q));
}

CASE(magma_dgetri_outofplace_batched, far(270, 270), batch(3, 3)) {
    auto A = c.matrix(n, n, dominant), inverse = c.matrix(n, n);
    int** pivots = c.list<int>(n, swaps).array;
    c.ok(magma_dgetri_outofplace_batched(n, B(A), pivots, B(inverse), infos(c), count, q));
}

CASE(magma_dpotrf_batched, far(9, 9), far(70, 70), far(450, 450), batch(3, 3)) {
    auto A = c.matrix(n, n, dominant);
    c.ok(magma_dpotrf_batched(MagmaLower, n, B(A), infos(c), count, q));
}

CASE(magma_dpotrs_batched, far(70, 9), far(140, 1), columns(3), batch(), batch(3, 1)) {
    auto A = c.matrix(m, m, dominant), X = c.matrix(m, n);
    c.ok(magma_dpotrs_batched(c.uplo(), m, n, B(A), B(X), count, q));
}

CASE(magma_dgeqrf_batched, far(9, 9), far(70, 40), far(300, 140), far(1100, 20), far(30000, 9), padded(rows(3)),
     columns(3), batch(3, 3), batch(4, 3)) {
    auto A = c.matrix(m, n);
    double** tau = c.list(std::min(m, n)).array;
    c.ok(magma_dgeqrf_batched(m, n, B(A), tau, infos(c), count, q));
}
