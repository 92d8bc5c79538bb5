// The cuBLAS routines that MAGMA and its testers call, over the package's BLAS and LAPACK. Each function here serves
// all precisions, and takes cuBLAS's arguments after the handle.
#include "blas_call.h"

using namespace emulator;

namespace {

constexpr Access reads = Access::read, writes = Access::write;

// 1 and 0 in the precision of `routine`'s operands. A complex number starts with its real part.
struct Constants {
    alignas(16) char bytes[32] = {};
    const Value one, zero;

    Constants(const Call& call, Value operand) : one(bytes, operand.element), zero(bytes + 16, operand.element) {
        const float narrow = 1;
        const double wide = 1;
        if (is_single(call))
            memcpy(bytes, &narrow, sizeof narrow);
        else
            memcpy(bytes, &wide, sizeof wide);
    }

    // By the letter after `cublas`, or after `cublasI`.
    static bool is_single(const Call& call) {
        const char* const letter = strstr(call.name, "blas") + 4;
        return strchr("SsCc", letter[*letter == 'I']);
    }
};

// Level 1

void axpy(Call& call) {
    auto& [n, alpha, x, incx, y, incy] = call.first<6>();
    call.scalar(alpha);
    call.vector("x", reads, x, n, incx);
    call.vector("y", writes, y, n, incy);
    call.run();
}

template <Access on_x>
void two_vectors(Call& call) {
    auto& [n, x, incx, y, incy] = call.first<5>();
    call.vector("x", on_x, x, n, incx);
    call.vector("y", writes, y, n, incy);
    call.run();
}

void rot(Call& call) {
    call.scalar(call.arguments[5]);
    call.scalar(call.arguments[6]);
    two_vectors<writes>(call);
}

void rotm(Call& call) {
    call.scalar(call.arguments[5], 5);
    two_vectors<writes>(call);
}

// ?rotg and ?rotmg, whose fifth argument has five elements.
void make_rotation(Call& call) {
    for (size_t i = 0; i < call.count; i++) call.result(call.arguments[i], i == 4 ? 5 : 1);
    call.run();
}

void scal(Call& call) {
    auto& [n, alpha, x, incx] = call.first<4>();
    call.scalar(alpha);
    if (incx > 0) call.vector("x", writes, x, n, incx);
    call.run();
}

// Describes the operands of a routine that makes one number of a vector, and says whether it is running.
bool reduces(Call& call) {
    auto& [n, x, incx, result] = call.first<4>();
    if (incx > 0) call.vector("x", reads, x, n, incx);
    call.result(result);
    return call.is_running;
}

double real_result(const Call& call, Value n, Value x, Value incx) {
    return Constants::is_single(call) ? fortran<float>(call.routine, {n, x, incx})
                                      : fortran<double>(call.routine, {n, x, incx});
}

void norm(Call& call) {
    auto& [n, x, incx, result] = call.first<4>();
    if (!reduces(call)) return;
    const double wide = incx > 0 ? real_result(call, n, x, incx) : 0;
    const float narrow = wide;
    memcpy(result.at(), result.element == sizeof wide ? (const void*)&wide : &narrow, result.element);
}

void largest(Call& call) {
    auto& [n, x, incx, result] = call.first<4>();
    if (reduces(call)) *reinterpret_cast<int*>(result.at()) = fortran<Integer>(call.routine, {n, x, incx});
}

// Not every BLAS has i?amin. The routine is ?asum, which gives one element's magnitude.
void smallest(Call& call) {
    const Value n = call.arguments[0], x = call.arguments[1], incx = call.arguments[2];
    if (!reduces(call)) return;
    const auto magnitude = [&](long long i) { return real_result(call, 1, x.after(i * incx.bits), 1); };
    int best = 0;
    for (int i = 1; i < n && incx > 0; i++)
        if (magnitude(i) < magnitude(best)) best = i;
    *reinterpret_cast<int*>(call.arguments[3].at()) = n > 0 && incx > 0 ? best + 1 : 0;
}

// Through ?gemv, since libraries differ in how a function returns a complex number.
template <char operation>
void dot(Call& call) {
    auto& [n, x, incx, y, incy, result] = call.first<6>();
    call.vector("x", reads, x, n, incx);
    call.vector("y", reads, y, n, incy);
    call.result(result);
    if (!call.is_running) return;
    // OpenBLAS may read one element past a matrix.
    std::vector<char> column(size_t(std::max<int>(n, 0) + 1) * x.element);
    for (long long i = 0; i < n.bits; i++)
        memcpy(&column[i * x.element], x.at((incx < 0 ? i - n.bits + 1 : i) * incx.bits), x.element);
    const Constants constants(call, x);
    alignas(16) char sum[16] = {};
    const Value matrix = {column.data(), x.element}, out = {sum, x.element};
    if (n > 0) fortran(call.routine, {int(operation), n, 1, constants.one, matrix, n, y, incy, constants.zero, out, 1});
    memcpy(result.at(), sum, x.element);
}

// Level 2

void gemv(Call& call) {
    auto& [operation, m, n, alpha, a, lda, x, incx, beta, y, incy] = call.first<11>();
    call.scalar(alpha);
    call.scalar(beta);
    call.is_valid &= incx != 0 && incy != 0;
    if (!call.is_zero(alpha)) call.matrix("A", reads, a, 'N', m, n, lda);
    if (m == 0 || n == 0) return;
    if (!call.is_zero(alpha)) call.vector("x", reads, x, operation == 'N' ? n : m, incx);
    call.vector("y", writes, y, operation == 'N' ? m : n, incy);
    call.run();
}

void symv(Call& call) {
    auto& [fill, n, alpha, a, lda, x, incx, beta, y, incy] = call.first<10>();
    call.scalar(alpha);
    call.scalar(beta);
    call.triangle("A", reads, a, fill, n, lda);
    call.vector("x", reads, x, n, incx);
    call.vector("y", writes, y, n, incy);
    if (n > 0) call.run();
}

void ger(Call& call) {
    auto& [m, n, alpha, x, incx, y, incy, a, lda] = call.first<9>();
    call.scalar(alpha);
    call.matrix("A", writes, a, 'N', m, n, lda);
    if (m == 0 || n == 0) return;
    call.vector("x", reads, x, m, incx);
    call.vector("y", reads, y, n, incy);
    call.run();
}

void syr(Call& call) {
    auto& [fill, n, alpha, x, incx, a, lda] = call.first<7>();
    call.scalar(alpha);
    call.vector("x", reads, x, n, incx);
    call.triangle("A", writes, a, fill, n, lda);
    if (n > 0) call.run();
}

// BLAS has no complex ?syr2. The routine is then ?syr2k, for which a vector is a matrix of one row.
template <bool is_by_syr2k>
void syr2(Call& call) {
    auto& [fill, n, alpha, x, incx, y, incy, a, lda] = call.first<9>();
    call.scalar(alpha);
    call.vector("x", reads, x, n, incx);
    call.vector("y", reads, y, n, incy);
    call.triangle("A", writes, a, fill, n, lda);
    if (!call.is_running || n == 0) return;
    if (!is_by_syr2k) return call.run();
    if (incx < 0 || incy < 0) not_emulated("a complex cublas?syr2 with a negative increment");
    fortran(call.routine, {fill, int('T'), n, 1, alpha, x, incx, y, incy, Constants(call, x).one, a, lda});
}

void trmv(Call& call) {
    auto& [fill, operation, diagonal, n, a, lda, x, incx] = call.first<8>();
    call.triangle("A", reads, a, fill, n, lda, diagonal);
    call.vector("x", writes, x, n, incx);
    if (n > 0) call.run();
}

// Level 3

// Fortran's BLAS wants a leading dimension of at least 1 even for an empty matrix.
void run_level_3(Call& call, int rows, int columns, std::initializer_list<Value*> leading) {
    if (!call.is_running || rows == 0 || columns == 0) return;
    for (Value* each : leading) *each = std::max<int>(*each, 1);
    call.run();
}

void gemm(Call& call) {
    auto& [on_a, on_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc] = call.first<13>();
    call.scalar(alpha);
    call.scalar(beta);
    call.matrix("C", writes, c, 'N', m, n, ldc);
    if (m == 0 || n == 0) return;
    // With alpha = 0, A and B need not be valid, though some BLAS libraries would read them.
    if (call.is_zero(alpha)) k = 0;
    call.matrix("A", reads, a, on_a, m, k, lda);
    call.matrix("B", reads, b, on_b, k, n, ldb);
    if (call.is_running && k == 0) lda = m, ldb = n;
    call.run();
}

void symm(Call& call) {
    auto& [side, fill, m, n, alpha, a, lda, b, ldb, beta, c, ldc] = call.first<12>();
    call.scalar(alpha);
    call.scalar(beta);
    call.matrix("C", writes, c, 'N', m, n, ldc);
    if (m == 0 || n == 0) return;
    call.triangle("A", reads, a, fill, side == 'L' ? m : n, lda);
    call.matrix("B", reads, b, 'N', m, n, ldb);
    call.run();
}

void syrk(Call& call) {
    auto& [fill, operation, n, k, alpha, a, lda, beta, c, ldc] = call.first<10>();
    call.scalar(alpha);
    call.scalar(beta);
    call.matrix("A", reads, a, operation, n, k, lda);
    call.triangle("C", writes, c, fill, n, ldc);
    run_level_3(call, n, n, {&lda});
}

void syr2k(Call& call) {
    auto& [fill, operation, n, k, alpha, a, lda, b, ldb, beta, c, ldc] = call.first<12>();
    call.scalar(alpha);
    call.scalar(beta);
    call.matrix("A", reads, a, operation, n, k, lda);
    call.matrix("B", reads, b, operation, n, k, ldb);
    call.triangle("C", writes, c, fill, n, ldc);
    run_level_3(call, n, n, {&lda, &ldb});
}

// Unlike BLAS's, cuBLAS's ?trmm has two more arguments: it leaves B alone and writes to C.
void trsm_or_trmm(Call& call) {
    auto& [side, fill, operation, diagonal, m, n, alpha, a, lda, b, ldb, c, ldc] = call.first<13>();
    const bool is_in_place = call.count == 11 || c.bits == b.bits;
    call.scalar(alpha);
    call.matrix("B", is_in_place ? writes : reads, b, 'N', m, n, ldb);
    if (!is_in_place) call.matrix("C", writes, c, 'N', m, n, ldc);
    if (m == 0 || n == 0) return;
    call.triangle("A", reads, a, fill, side == 'L' ? m : n, lda, diagonal);
    if (!call.is_running) return;
    for (long long column = 0; column < n.bits && !is_in_place; column++)
        memcpy(c.at(column * ldc.bits), b.at(column * ldb.bits), m.bits * b.element);
    if (!is_in_place) b = c, ldb = ldc;
    fortran(call.routine, call.arguments, 11);
}

// The routine is ?gemv, which scales, conjugates and adds a column at a time.
void geam(Call& call) {
    auto& [on_a, on_b, m, n, alpha, a, lda, beta, b, ldb, c, ldc] = call.first<12>();
    call.scalar(alpha);
    call.scalar(beta);
    const bool has_a = !call.is_zero(alpha), has_b = !call.is_zero(beta);
    if (has_a) call.matrix("A", reads, a, on_a, m, n, lda);
    if (has_b) call.matrix("B", reads, b, on_b, m, n, ldb);
    call.matrix("C", writes, c, 'N', m, n, ldc);
    if (!call.is_running || m == 0) return;
    const Constants constants(call, c);
    std::vector<char> sum(m.bits * c.element);
    const Value rows = m, out = {sum.data(), c.element}, one = constants.one;
    const auto add = [&](Value operation, Value scale, Value matrix, Value ld, long long j) {
        if (operation == 'N')
            fortran(call.routine, {operation, rows, 1, scale, matrix.after(j * ld.bits), ld, one, 1, one, out, 1});
        else
            fortran(call.routine, {operation, 1, rows, scale, matrix.after(j), ld, one, 1, one, out, 1});
    };
    for (long long j = 0; j < n.bits; j++) {
        std::fill(sum.begin(), sum.end(), 0);
        if (has_a) add(on_a, alpha, a, lda, j);
        if (has_b) add(on_b, beta, b, ldb, j);
        memcpy(c.at(j * ldc.bits), sum.data(), sum.size());
    }
}

// Factorisations

// ?getrfBatched has one array of pivots and one of results for the whole batch.
int member;

void getrf(Call& call) {
    auto& [n, a, lda, pivots, info] = call.first<5>();
    if (!pivots.bits) not_emulated("cublas?getrfBatched without pivoting");
    call.matrix("A", writes, a, 'N', n, n, lda);
    if (!call.is_running) return;
    const Value own_pivots = pivots.after(member * n.bits), own_info = info.after(member++);
    call.vector("pivots", writes, own_pivots, n, 1);
    call.vector("info", writes, own_info, 1, 1);
    std::vector<Integer> wide_pivots(n);
    Integer wide_info = 0;
    if (n > 0) fortran(call.routine, {n, n, a, lda, wide_pivots.data(), &wide_info});
    std::copy(wide_pivots.begin(), wide_pivots.end(), reinterpret_cast<int*>(own_pivots.at()));
    *reinterpret_cast<int*>(own_info.at()) = wide_info;
}

void getrf_batched(Call& call) {
    if (call.is_running) member = 0;
    for_each_in_batch(call, getrf);
}

// Its one `info` is on the host, and only reports a wrong argument.
void geqrf(Call& call) {
    auto& [m, n, a, lda, tau, info] = call.first<6>();
    call.matrix("A", writes, a, 'N', m, n, lda);
    call.vector("tau", writes, tau, std::min<int>(m, n), 1);
    if (!call.is_running) *reinterpret_cast<int*>(info.at()) = call.is_valid ? 0 : -1;
    if (!call.is_running || m == 0 || n == 0) return;
    std::vector<char> work(n.bits * a.element);
    Integer wide_info = 0;
    fortran(call.routine, {m, n, a, lda, tau, Value(work.data(), a.element), &wide_info});
}

template <class About, class... Arguments>
cublasStatus_t entry(cublasHandle_t handle, Arguments... arguments) {
    return submit(handle, About::name, About::describe, About::routine, {Value(arguments)...});
}

}  // namespace

// Defines a cuBLAS function as an instance of a template, whose types come from cuBLAS's own declaration.
#define DEFINE(function, adapter, fortran_name)                                        \
    extern "C" Routine fortran_name##_;                                                \
    namespace {                                                                        \
    struct About_##function {                                                          \
        static constexpr const char* name = #function;                                 \
        static constexpr void (*describe)(Call&) = adapter;                            \
        static constexpr Routine* routine = fortran_name##_;                           \
    };                                                                                 \
    }                                                                                  \
    extern "C" {                                                                       \
    static decltype(&function) choose_##function() asm("choose_" #function);           \
    static decltype(&function) choose_##function() { return entry<About_##function>; } \
    [[gnu::ifunc("choose_" #function)]] decltype(function) function;                   \
    }
#define BLAS(P, p, name, adapter) DEFINE(cublas##P##name, adapter, p##name)

// clang-format off
#define EVERY_PRECISION(P, p) \
    BLAS(P, p, axpy, axpy) BLAS(P, p, copy, two_vectors<reads>) BLAS(P, p, swap, two_vectors<writes>) \
    BLAS(P, p, rot, rot) BLAS(P, p, rotg, make_rotation) BLAS(P, p, scal, scal) BLAS(P, p, gemv, gemv) \
    BLAS(P, p, symv, symv) BLAS(P, p, syr, syr) BLAS(P, p, trmv, trmv) BLAS(P, p, trsv, trmv) BLAS(P, p, gemm, gemm) \
    BLAS(P, p, symm, symm) BLAS(P, p, syrk, syrk) BLAS(P, p, syr2k, syr2k) BLAS(P, p, trsm, trsm_or_trmm) \
    BLAS(P, p, trmm, trsm_or_trmm) DEFINE(cublasI##p##amax, largest, i##p##amax) DEFINE(cublas##P##geam, geam, p##gemv) \
    DEFINE(cublas##P##gemmBatched, batched<gemm>, p##gemm) DEFINE(cublas##P##gemmStridedBatched, batched<gemm>, p##gemm) \
    DEFINE(cublas##P##gemvBatched, batched<gemv>, p##gemv) DEFINE(cublas##P##gemvStridedBatched, batched<gemv>, p##gemv) \
    DEFINE(cublas##P##trsmBatched, batched<trsm_or_trmm>, p##trsm) \
    DEFINE(cublas##P##getrfBatched, getrf_batched, p##getrf) DEFINE(cublas##P##geqrfBatched, batched<geqrf>, p##geqr2)

#define REAL_PRECISION(P, p) \
    EVERY_PRECISION(P, p) BLAS(P, p, rotm, rotm) BLAS(P, p, rotmg, make_rotation) BLAS(P, p, ger, ger) \
    BLAS(P, p, syr2, syr2<false>) BLAS(P, p, asum, norm) BLAS(P, p, nrm2, norm) \
    DEFINE(cublasI##p##amin, smallest, p##asum) DEFINE(cublas##P##dot, dot<'T'>, p##gemv)

// R and r name the real type of the same width.
#define COMPLEX_PRECISION(P, p, R, r) \
    EVERY_PRECISION(P, p) BLAS(P, p, r##rot, rot) BLAS(P, p, r##scal, scal) BLAS(P, p, gerc, ger) BLAS(P, p, geru, ger) \
    BLAS(P, p, hemv, symv) BLAS(P, p, her, syr) BLAS(P, p, her2, syr2<false>) BLAS(P, p, hemm, symm) \
    BLAS(P, p, herk, syrk) BLAS(P, p, her2k, syr2k) BLAS(R, r, p##asum, norm) BLAS(R, r, p##nrm2, norm) \
    DEFINE(cublas##P##dotc, dot<'C'>, p##gemv) DEFINE(cublas##P##dotu, dot<'T'>, p##gemv) \
    DEFINE(cublasI##p##amin, smallest, r##p##asum) DEFINE(cublas##P##syr2, syr2<true>, p##syr2k)

REAL_PRECISION(S, s)
REAL_PRECISION(D, d)
COMPLEX_PRECISION(C, c, S, s)
COMPLEX_PRECISION(Z, z, D, d)
// clang-format on
