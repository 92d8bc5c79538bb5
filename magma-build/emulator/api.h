// The headers whose functions a cpu package defines, if only to say that they are not emulated.
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>
