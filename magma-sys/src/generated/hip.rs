// @generated from magma_v2.h by magma-sys/generate.
unsafe extern "C" {
    pub fn hipblas_diag_const(diag: magma_diag_t) -> hipblasDiagType_t;
    pub fn hipblas_side_const(side: magma_side_t) -> hipblasSideMode_t;
    pub fn hipblas_trans_const(trans: magma_trans_t) -> hipblasOperation_t;
    pub fn hipblas_uplo_const(uplo: magma_uplo_t) -> hipblasFillMode_t;
    pub fn magma_queue_create_from_hip_internal(device: magma_device_t, stream: hipStream_t, hipblas: hipblasHandle_t, hipsparse: hipsparseHandle_t, queue_ptr: *mut magma_queue_t, func: *const c_char, file: *const c_char, line: c_int);
    pub fn magma_queue_get_hip_stream(queue: magma_queue_t) -> hipStream_t;
    pub fn magma_queue_get_hipblas_handle(queue: magma_queue_t) -> hipblasHandle_t;
    pub fn magma_queue_get_hipsparse_handle(queue: magma_queue_t) -> hipsparseHandle_t;
}
