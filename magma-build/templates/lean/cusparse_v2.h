#pragma once
extern "C" {
struct cusparseContext;
typedef struct cusparseContext* cusparseHandle_t;
}
