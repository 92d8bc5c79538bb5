#pragma once
#include <cuComplex.h>
typedef struct cublasContext* cublasHandle_t;
