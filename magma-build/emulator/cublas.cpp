// The cuBLAS calls of MAGMA and its testers, over the package's BLAS and LAPACK.
#include <algorithm>
#include <type_traits>
#include <vector>

#include "fortran.h"
#include "runtime.h"

struct cublasContext {
    cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
    cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
};

namespace {

constexpr cublasStatus_t success = CUBLAS_STATUS_SUCCESS;
using Handle = cublasHandle_t;
using Operation = cublasOperation_t;

template <class T>
using RealOf = std::conditional_t<std::is_same_v<T, float> || std::is_same_v<T, cuFloatComplex>, float, double>;

template <class T>
T unit() {
    if constexpr (std::is_floating_point_v<T>)
        return 1;
    else
        return {1, 0};
}

template <Routine* routine, class... Arguments>
cublasStatus_t same_arguments(Handle, Arguments... arguments) {
    fortran(routine, arguments...);
    return success;
}

template <Routine* routine, class T, class Result>
cublasStatus_t reduction(Handle, int n, const T* x, int incx, Result* result) {
    *result = fortran<Result>(routine, n, x, incx);
    return success;
}

template <Routine* routine, class T>
cublasStatus_t largest(Handle, int n, const T* x, int incx, int* result) {
    *result = int(fortran<Integer>(routine, n, x, incx));
    return success;
}

// Not every BLAS has i?amin. `routine` is ?asum, which gives one element's magnitude.
template <Routine* routine, class T>
cublasStatus_t smallest(Handle, int n, const T* x, int incx, int* result) {
    const auto magnitude = [&](int i) { return fortran<RealOf<T>>(routine, 1, x + size_t(i) * incx, 1); };
    int best = 0;
    for (int i = 1; i < n && incx > 0; i++)
        if (magnitude(i) < magnitude(best)) best = i;
    *result = n > 0 && incx > 0 ? best + 1 : 0;
    return success;
}

// Through ?gemv, since libraries differ in how a function returns a complex number.
template <cublasOperation_t operation, Routine* routine, class T>
cublasStatus_t dot_as(Handle, int n, const T* x, int incx, const T* y, int incy, T* result) {
    std::vector<T> column(std::max(n, 0));
    for (int i = 0; i < n; i++) column[i] = x[ptrdiff_t(incx < 0 ? i - n + 1 : i) * incx];
    const T one = unit<T>(), zero = {};
    T sum = zero;
    if (n > 0) fortran(routine, operation, n, 1, &one, column.data(), n, y, incy, &zero, &sum, 1);
    *result = sum;
    return success;
}

template <Routine* routine, class T>
cublasStatus_t dot(Handle handle, int n, const T* x, int incx, const T* y, int incy, T* result) {
    return dot_as<CUBLAS_OP_T, routine>(handle, n, x, incx, y, incy, result);
}

template <Routine* routine, class T>
cublasStatus_t dot_conjugated(Handle handle, int n, const T* x, int incx, const T* y, int incy, T* result) {
    return dot_as<CUBLAS_OP_C, routine>(handle, n, x, incx, y, incy, result);
}

// BLAS has no complex ?syr2. `routine` is ?syr2k, for which a vector is a matrix of one row.
template <Routine* routine, class T>
cublasStatus_t syr2(Handle, cublasFillMode_t fill, int n, const T* alpha, const T* x, int incx, const T* y, int incy,
                    T* a, int lda) {
    if (incx < 0 || incy < 0) emulator::not_emulated("a complex cublas?syr2 with a negative increment");
    const T one = unit<T>();
    fortran(routine, fill, CUBLAS_OP_T, n, 1, alpha, x, incx, y, incy, &one, a, lda);
    return success;
}

// `routine` is ?gemv, which scales, conjugates and adds a column at a time.
template <Routine* routine, class T>
cublasStatus_t geam(Handle, Operation on_a, Operation on_b, int m, int n, const T* alpha, const T* a, int lda,
                    const T* beta, const T* b, int ldb, T* c, int ldc) {
    const T one = unit<T>(), zero = {};
    std::vector<T> sum(std::max(m, 0));
    const auto add = [&](Operation operation, const T* scale, const T* matrix, int ld, int j, const T* kept) {
        if (operation == CUBLAS_OP_N)
            fortran(routine, operation, m, 1, scale, matrix + size_t(j) * ld, ld, &one, 1, kept, sum.data(), 1);
        else
            fortran(routine, operation, 1, m, scale, matrix + j, ld, &one, 1, kept, sum.data(), 1);
    };
    for (int j = 0; j < n && m > 0; j++) {
        add(on_a, alpha, a, lda, j, &zero);
        add(on_b, beta, b, ldb, j, &one);
        std::copy(sum.begin(), sum.end(), c + size_t(j) * ldc);
    }
    return success;
}

// Unlike BLAS, cuBLAS leaves B alone and writes to C.
template <Routine* routine, class T>
cublasStatus_t trmm(Handle, cublasSideMode_t side, cublasFillMode_t fill, Operation operation,
                    cublasDiagType_t diagonal, int m, int n, const T* alpha, const T* a, int lda, const T* b, int ldb,
                    T* c, int ldc) {
    const cublasStatus_t copied = cublasSetMatrix(m, n, sizeof(T), b, ldb, c, ldc);
    if (copied == success) fortran(routine, side, fill, operation, diagonal, m, n, alpha, a, lda, c, ldc);
    return copied;
}

template <Routine* routine, class T>
cublasStatus_t gemm_batched(Handle, Operation on_a, Operation on_b, int m, int n, int k, const T* alpha,
                            const T* const a[], int lda, const T* const b[], int ldb, const T* beta, T* const c[],
                            int ldc, int count) {
    for (int i = 0; i < count; i++) fortran(routine, on_a, on_b, m, n, k, alpha, a[i], lda, b[i], ldb, beta, c[i], ldc);
    return success;
}

template <Routine* routine, class T>
cublasStatus_t gemm_strided(Handle, Operation on_a, Operation on_b, int m, int n, int k, const T* alpha, const T* a,
                            int lda, long long a_stride, const T* b, int ldb, long long b_stride, const T* beta, T* c,
                            int ldc, long long c_stride, int count) {
    for (int i = 0; i < count; i++, a += a_stride, b += b_stride, c += c_stride)
        fortran(routine, on_a, on_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    return success;
}

template <Routine* routine, class T>
cublasStatus_t gemv_batched(Handle, Operation operation, int m, int n, const T* alpha, const T* const a[], int lda,
                            const T* const x[], int incx, const T* beta, T* const y[], int incy, int count) {
    for (int i = 0; i < count; i++) fortran(routine, operation, m, n, alpha, a[i], lda, x[i], incx, beta, y[i], incy);
    return success;
}

template <Routine* routine, class T>
cublasStatus_t gemv_strided(Handle, Operation operation, int m, int n, const T* alpha, const T* a, int lda,
                            long long a_stride, const T* x, int incx, long long x_stride, const T* beta, T* y, int incy,
                            long long y_stride, int count) {
    for (int i = 0; i < count; i++, a += a_stride, x += x_stride, y += y_stride)
        fortran(routine, operation, m, n, alpha, a, lda, x, incx, beta, y, incy);
    return success;
}

template <Routine* routine, class T>
cublasStatus_t trsm_batched(Handle, cublasSideMode_t side, cublasFillMode_t fill, Operation operation,
                            cublasDiagType_t diagonal, int m, int n, const T* alpha, const T* const a[], int lda,
                            T* const b[], int ldb, int count) {
    for (int i = 0; i < count; i++)
        fortran(routine, side, fill, operation, diagonal, m, n, alpha, a[i], lda, b[i], ldb);
    return success;
}

template <Routine* routine, class T>
cublasStatus_t getrf_batched(Handle, int n, T* const a[], int lda, int* pivots, int* info, int count) {
    if (!pivots) emulator::not_emulated("cublas?getrfBatched without pivoting");
    std::vector<Integer> wide_pivots(std::max(n, 0));
    for (int i = 0; i < count; i++) {
        Integer wide_info = 0;
        fortran(routine, n, n, a[i], lda, wide_pivots.data(), &wide_info);
        std::copy(wide_pivots.begin(), wide_pivots.end(), pivots + size_t(i) * n);
        info[i] = int(wide_info);
    }
    return success;
}

template <Routine* routine, class T>
cublasStatus_t geqrf_batched(Handle, int m, int n, T* const a[], int lda, T* const tau[], int* info, int count) {
    std::vector<T> work(std::max(n, 1));
    Integer wide_info = 0;
    for (int i = 0; i < count; i++) fortran(routine, m, n, a[i], lda, tau[i], work.data(), &wide_info);
    *info = int(wide_info);
    return success;
}

}  // namespace

// Defines a cuBLAS function as an instance of a template, whose types come from cuBLAS's own declaration.
#define DEFINE(name, adapter, routine)                                     \
    extern "C" {                                                           \
    Routine routine##_;                                                    \
    static decltype(&name) choose_##name() asm("choose_" #name);           \
    static decltype(&name) choose_##name() { return adapter<routine##_>; } \
    [[gnu::ifunc("choose_" #name)]] decltype(name) name;                   \
    }
#define BLAS(P, p, name) DEFINE(cublas##P##name##_v2, same_arguments, p##name)

// clang-format off
#define EVERY_PRECISION(P, p) \
    BLAS(P, p, axpy) BLAS(P, p, copy) BLAS(P, p, rot) BLAS(P, p, rotg) BLAS(P, p, scal) BLAS(P, p, swap) \
    BLAS(P, p, gemv) BLAS(P, p, symv) BLAS(P, p, syr) BLAS(P, p, trmv) BLAS(P, p, trsv) BLAS(P, p, gemm) \
    BLAS(P, p, symm) BLAS(P, p, syrk) BLAS(P, p, syr2k) BLAS(P, p, trsm) \
    DEFINE(cublasI##p##amax_v2, largest, i##p##amax) DEFINE(cublas##P##geam, geam, p##gemv) \
    DEFINE(cublas##P##trmm_v2, trmm, p##trmm) DEFINE(cublas##P##gemmBatched, gemm_batched, p##gemm) \
    DEFINE(cublas##P##gemmStridedBatched, gemm_strided, p##gemm) \
    DEFINE(cublas##P##gemvBatched, gemv_batched, p##gemv) \
    DEFINE(cublas##P##gemvStridedBatched, gemv_strided, p##gemv) \
    DEFINE(cublas##P##trsmBatched, trsm_batched, p##trsm) DEFINE(cublas##P##getrfBatched, getrf_batched, p##getrf) \
    DEFINE(cublas##P##geqrfBatched, geqrf_batched, p##geqr2)

#define REAL_PRECISION(P, p) \
    EVERY_PRECISION(P, p) BLAS(P, p, rotm) BLAS(P, p, rotmg) BLAS(P, p, ger) BLAS(P, p, syr2) \
    DEFINE(cublas##P##asum_v2, reduction, p##asum) DEFINE(cublas##P##nrm2_v2, reduction, p##nrm2) \
    DEFINE(cublasI##p##amin_v2, smallest, p##asum) DEFINE(cublas##P##dot_v2, dot, p##gemv)

// R and r name the real type of the same width.
#define COMPLEX_PRECISION(P, p, R, r) \
    EVERY_PRECISION(P, p) BLAS(P, p, r##rot) BLAS(P, p, r##scal) BLAS(P, p, gerc) BLAS(P, p, geru) BLAS(P, p, hemv) \
    BLAS(P, p, her) BLAS(P, p, her2) BLAS(P, p, hemm) BLAS(P, p, herk) BLAS(P, p, her2k) \
    DEFINE(cublas##R##p##asum_v2, reduction, r##p##asum) DEFINE(cublas##R##p##nrm2_v2, reduction, r##p##nrm2) \
    DEFINE(cublas##P##dotc_v2, dot_conjugated, p##gemv) DEFINE(cublasI##p##amin_v2, smallest, r##p##asum) \
    DEFINE(cublas##P##syr2_v2, syr2, p##syr2k) DEFINE(cublas##P##dotu_v2, dot, p##gemv)
// clang-format on

REAL_PRECISION(S, s)
REAL_PRECISION(D, d)
COMPLEX_PRECISION(C, c, S, s)
COMPLEX_PRECISION(Z, z, D, d)

// Handles. With one address space and no concurrency, no setting changes a result.

cublasStatus_t cublasCreate(Handle* handle) {
    *handle = new cublasContext;
    return success;
}

cublasStatus_t cublasDestroy(Handle handle) {
    delete handle;
    return success;
}

cublasStatus_t cublasSetStream(Handle, cudaStream_t) { return success; }
cublasStatus_t cublasSetAtomicsMode(Handle, cublasAtomicsMode_t) { return success; }

cublasStatus_t cublasSetPointerMode(Handle handle, cublasPointerMode_t mode) {
    handle->pointer_mode = mode;
    return success;
}

cublasStatus_t cublasGetPointerMode(Handle handle, cublasPointerMode_t* mode) {
    *mode = handle->pointer_mode;
    return success;
}

cublasStatus_t cublasSetMathMode(Handle handle, cublasMath_t mode) {
    handle->math_mode = mode;
    return success;
}

cublasStatus_t cublasGetMathMode(Handle handle, cublasMath_t* mode) {
    *mode = handle->math_mode;
    return success;
}

// Copies, which are the same in both directions.

cublasStatus_t cublasSetMatrix(int rows, int columns, int size, const void* from, int from_ld, void* to, int to_ld) {
    if (rows < 0 || columns < 0 || size <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    if (rows == 0 || columns == 0) return success;
    if (from_ld <= 0 || to_ld <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    const size_t bytes = size;
    const cudaError_t error =
        cudaMemcpy2D(to, to_ld * bytes, from, from_ld * bytes, rows * bytes, columns, cudaMemcpyDefault);
    return error == cudaSuccess ? success : CUBLAS_STATUS_MAPPING_ERROR;
}

cublasStatus_t cublasGetMatrix(int rows, int columns, int size, const void* from, int from_ld, void* to, int to_ld) {
    return cublasSetMatrix(rows, columns, size, from, from_ld, to, to_ld);
}

cublasStatus_t cublasSetMatrixAsync(int rows, int columns, int size, const void* from, int from_ld, void* to, int to_ld,
                                    cudaStream_t) {
    return cublasSetMatrix(rows, columns, size, from, from_ld, to, to_ld);
}

cublasStatus_t cublasGetMatrixAsync(int rows, int columns, int size, const void* from, int from_ld, void* to, int to_ld,
                                    cudaStream_t) {
    return cublasSetMatrix(rows, columns, size, from, from_ld, to, to_ld);
}

cublasStatus_t cublasSetVector(int n, int size, const void* from, int from_step, void* to, int to_step) {
    return cublasSetMatrix(1, n, size, from, from_step, to, to_step);
}

cublasStatus_t cublasGetVector(int n, int size, const void* from, int from_step, void* to, int to_step) {
    return cublasSetMatrix(1, n, size, from, from_step, to, to_step);
}

cublasStatus_t cublasSetVectorAsync(int n, int size, const void* from, int from_step, void* to, int to_step,
                                    cudaStream_t) {
    return cublasSetMatrix(1, n, size, from, from_step, to, to_step);
}

cublasStatus_t cublasGetVectorAsync(int n, int size, const void* from, int from_step, void* to, int to_step,
                                    cudaStream_t) {
    return cublasSetMatrix(1, n, size, from, from_step, to, to_step);
}
