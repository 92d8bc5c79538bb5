// The headers from outside MAGMA that its sources use.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <pthread.h>
#include <unistd.h>
#include <vector>

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime.h>
#include <hipblas/hipblas.h>
#include <hipsparse/hipsparse.h>
#else
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <cusparse_v2.h>
#endif

#ifdef MAGMA_WITH_MKL
#include <mkl_service.h>
#endif
#ifdef _OPENMP
#include <omp.h>
#endif
