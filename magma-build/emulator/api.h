// The headers whose functions an emulated package defines, if only to say that they are not emulated.
#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hipblas/hipblas.h>
#include <hipsparse/hipsparse.h>
#else
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>
#endif
