#pragma once
#include <cuComplex.h>
extern "C" {
struct cublasContext;
typedef struct cublasContext* cublasHandle_t;
}
