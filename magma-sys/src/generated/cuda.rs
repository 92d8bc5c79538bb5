// @generated from magma_v2.h by magma-sys/generate.
unsafe extern "C" {
    pub fn cublas_diag_const(diag: magma_diag_t) -> cublasDiagType_t;
    pub fn cublas_side_const(side: magma_side_t) -> cublasSideMode_t;
    pub fn cublas_trans_const(trans: magma_trans_t) -> cublasOperation_t;
    pub fn cublas_uplo_const(uplo: magma_uplo_t) -> cublasFillMode_t;
    pub fn magma_queue_create_from_cuda_internal(device: magma_device_t, stream: cudaStream_t, cublas: cublasHandle_t, cusparse: cusparseHandle_t, queue_ptr: *mut magma_queue_t, func: *const c_char, file: *const c_char, line: c_int);
    pub fn magma_queue_get_cublas_handle(queue: magma_queue_t) -> cublasHandle_t;
    pub fn magma_queue_get_cuda_stream(queue: magma_queue_t) -> cudaStream_t;
    pub fn magma_queue_get_cusparse_handle(queue: magma_queue_t) -> cusparseHandle_t;
}
