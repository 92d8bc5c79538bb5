// cuBLAS's products in half precision: the operands are rounded to it, and the sums are made in single precision.
#include <cuda_fp16.h>

#include <algorithm>
#include <vector>

#include "fortran.h"
#include "runtime.h"

extern "C" Routine sgemm_;

namespace {

struct Operand {
    const void* data;
    cudaDataType type;
    int rows, columns, ld;

    float at(size_t i) const {
        return type == CUDA_R_16F ? __half2float(static_cast<const __half*>(data)[i])
                                  : static_cast<const float*>(data)[i];
    }

    std::vector<float> widened(bool rounds_to_half) const {
        if (type != CUDA_R_16F && type != CUDA_R_32F) emulator::not_emulated("cublasGemmEx with this data type");
        std::vector<float> dense(size_t(rows) * columns);
        for (size_t i = 0; i < dense.size(); i++) {
            const float value = at(i % rows + i / rows * ld);
            dense[i] = rounds_to_half ? __half2float(__float2half(value)) : value;
        }
        return dense;
    }
};

Operand operand(cublasOperation_t operation, const void* data, cudaDataType type, int rows, int columns, int ld) {
    if (operation != CUBLAS_OP_N) std::swap(rows, columns);
    return {data, type, rows, columns, ld};
}

}  // namespace

cublasStatus_t cublasGemmEx(cublasHandle_t, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                            const void* alpha, const void* a, cudaDataType a_type, int lda, const void* b,
                            cudaDataType b_type, int ldb, const void* beta, void* c, cudaDataType c_type, int ldc,
                            cublasComputeType_t compute, cublasGemmAlgo_t) {
    if (m < 0 || n < 0 || k < 0) return CUBLAS_STATUS_INVALID_VALUE;
    const bool rounds = compute == CUBLAS_COMPUTE_32F_FAST_16F;
    if (compute != CUBLAS_COMPUTE_16F && compute != CUBLAS_COMPUTE_32F && !rounds)
        emulator::not_emulated("cublasGemmEx with this compute type");
    const cudaDataType scalar_type = compute == CUBLAS_COMPUTE_16F ? CUDA_R_16F : CUDA_R_32F;
    const float wide_alpha = Operand{alpha, scalar_type, 1, 1, 1}.at(0);
    const float wide_beta = Operand{beta, scalar_type, 1, 1, 1}.at(0);
    const Operand left = operand(on_a, a, a_type, m, k, lda), right = operand(on_b, b, b_type, k, n, ldb);
    std::vector<float> product = Operand{c, c_type, m, n, ldc}.widened(false);
    fortran(sgemm_, on_a, on_b, m, n, k, &wide_alpha, left.widened(rounds).data(), std::max(left.rows, 1),
            right.widened(rounds).data(), std::max(right.rows, 1), &wide_beta, product.data(), std::max(m, 1));
    for (size_t i = 0; i < product.size(); i++) {
        const size_t place = i % m + i / m * ldc;
        if (c_type == CUDA_R_16F)
            static_cast<__half*>(c)[place] = __float2half(product[i]);
        else
            static_cast<float*>(c)[place] = product[i];
    }
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasHgemm(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
                           const __half* alpha, const __half* a, int lda, const __half* b, int ldb, const __half* beta,
                           __half* c, int ldc) {
    return cublasGemmEx(handle, on_a, on_b, m, n, k, alpha, a, CUDA_R_16F, lda, b, CUDA_R_16F, ldb, beta, c, CUDA_R_16F,
                        ldc, CUBLAS_COMPUTE_16F, CUBLAS_GEMM_DEFAULT);
}

cublasStatus_t cublasHgemmBatched(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n,
                                  int k, const __half* alpha, const __half* const a[], int lda, const __half* const b[],
                                  int ldb, const __half* beta, __half* const c[], int ldc, int count) {
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    for (int i = 0; i < count && status == CUBLAS_STATUS_SUCCESS; i++)
        status = cublasHgemm(handle, on_a, on_b, m, n, k, alpha, a[i], lda, b[i], ldb, beta, c[i], ldc);
    return status;
}
