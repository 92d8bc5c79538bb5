// cuBLAS's products in half precision: the operands are rounded to it, and the sums are made in single precision.
#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_fp16.h>
#else
#include <cuda_fp16.h>
#endif

#include "blas_call.h"

using namespace emulator;

extern "C" Routine sgemm_;

namespace {

// The size of an element says which of the two types it has.
float load(Value operand, size_t index) {
    const void* const at = operand.at(index);
    return operand.element == sizeof(float) ? *static_cast<const float*>(at)
                                            : __half2float(*static_cast<const __half*>(at));
}

std::vector<float> widened(Value operand, size_t rows, size_t columns, size_t ld, bool rounds_to_half) {
    std::vector<float> dense(rows * columns);
    for (size_t i = 0; i < dense.size(); i++) {
        const float value = load(operand, i % rows + i / rows * ld);
        dense[i] = rounds_to_half ? __half2float(__float2half(value)) : value;
    }
    return dense;
}

template <bool rounds>
void gemm(Call& call) {
    auto& [on_a, on_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc] = call.first<13>();
    call.scalar(alpha);
    call.scalar(beta);
    call.matrix("C", Access::write, c, 'N', m, n, ldc);
    if (m == 0 || n == 0) return;
    call.matrix("A", Access::read, a, on_a, m, k, lda);
    call.matrix("B", Access::read, b, on_b, k, n, ldb);
    if (!call.is_running) return;
    const int rows = m, a_rows = on_a == 'N' ? m : k, b_rows = on_b == 'N' ? k : n;
    const std::vector<float> left = widened(a, a_rows, on_a == 'N' ? k : m, lda.bits, rounds);
    const std::vector<float> right = widened(b, b_rows, on_b == 'N' ? n : k, ldb.bits, rounds);
    std::vector<float> product = widened(c, rows, n.bits, ldc.bits, false);
    const float wide_alpha = load(alpha, 0), wide_beta = load(beta, 0);
    fortran(sgemm_, {on_a, on_b, m, n, k, &wide_alpha, left.data(), std::max(a_rows, 1), right.data(),
                     std::max(b_rows, 1), &wide_beta, product.data(), m});
    for (size_t i = 0; i < product.size(); i++) {
        void* const place = c.at(i % rows + i / rows * ldc.bits);
        if (c.element == sizeof(float))
            *static_cast<float*>(place) = product[i];
        else
            *static_cast<__half*>(place) = __float2half(product[i]);
    }
}

#ifndef __HIP_PLATFORM_AMD__
using Half = __half;
using DataType = cudaDataType;
using ComputeType = cublasComputeType_t;
constexpr DataType half_type = CUDA_R_16F, float_type = CUDA_R_32F;
#elif hipblasVersionMajor >= 3 || defined(HIPBLAS_V2)
using Half = hipblasHalf;
using DataType = hipDataType;
using ComputeType = hipblasComputeType_t;
constexpr DataType half_type = HIP_R_16F, float_type = HIP_R_32F;
#else
using Half = hipblasHalf;
using DataType = hipblasDatatype_t;
using ComputeType = DataType;
constexpr DataType half_type = HIPBLAS_R_16F, float_type = HIPBLAS_R_32F;
#endif

Value typed(const void* pointer, int type) {
    if (type != half_type && type != float_type) not_emulated("cublasGemmEx with this data type");
    return {pointer, type == half_type ? sizeof(Half) : sizeof(float)};
}

}  // namespace

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                            const void* alpha, const void* a, DataType a_type, int lda, const void* b, DataType b_type,
                            int ldb, const void* beta, void* c, DataType c_type, int ldc, ComputeType compute,
                            cublasGemmAlgo_t) {
    // Before hipBLAS 3, the type of the sums is a data type too.
    constexpr bool has_own_type = !std::is_same_v<ComputeType, DataType>;
    const int code = compute;
    const bool rounds = has_own_type && code == CUBLAS_COMPUTE_32F_FAST_16F;
    const int scalar = !has_own_type                          ? code
                       : code == CUBLAS_COMPUTE_16F           ? half_type
                       : code == CUBLAS_COMPUTE_32F || rounds ? float_type
                                                              : -1;
    return submit(handle, __func__, rounds ? gemm<true> : gemm<false>, sgemm_,
                  {on_a, on_b, m, n, k, typed(alpha, scalar), typed(a, a_type), lda, typed(b, b_type), ldb,
                   typed(beta, scalar), typed(c, c_type), ldc});
}

cublasStatus_t cublasHgemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                           const Half* alpha, const Half* a, int lda, const Half* b, int ldb, const Half* beta, Half* c,
                           int ldc) {
    return submit(handle, __func__, gemm<false>, sgemm_, {on_a, on_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc});
}

cublasStatus_t cublasHgemmBatched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                                  int k, const Half* alpha, const Half* const a[], int lda, const Half* const b[],
                                  int ldb, const Half* beta, Half* const c[], int ldc, int count) {
    return submit(handle, __func__, batched<gemm<false>>, sgemm_,
                  {on_a, on_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, count});
}
