// Calls BLAS and LAPACK with cuBLAS's arguments: the order is the same, but all go by address, and options as letters.
#ifndef MAGMA_EMULATOR_FORTRAN_H
#define MAGMA_EMULATOR_FORTRAN_H

#include <cublas_v2.h>

#include "magma_config.h"

namespace {

#ifdef MAGMA_ILP64
using Integer = long long;
#else
using Integer = int;
#endif
using Routine = void();

// Holds a value until the call has returned.
template <class T>
struct Argument {
    T value;
    const void* address() const { return &value; }
};

template <>
struct Argument<const void*> {
    const void* value;
    const void* address() const { return value; }
};

inline Argument<const void*> argument(const void* pointer) { return {pointer}; }
inline Argument<Integer> argument(int number) { return {number}; }
inline Argument<char> argument(cublasFillMode_t fill) { return {fill == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U'}; }
inline Argument<char> argument(cublasSideMode_t side) { return {side == CUBLAS_SIDE_LEFT ? 'L' : 'R'}; }
inline Argument<char> argument(cublasDiagType_t diagonal) { return {diagonal == CUBLAS_DIAG_UNIT ? 'U' : 'N'}; }

inline Argument<char> argument(cublasOperation_t operation) {
    return {operation == CUBLAS_OP_N ? 'N' : operation == CUBLAS_OP_T ? 'T' : 'C'};
}

template <class Result = void, class... Arguments>
Result fortran(Routine* routine, Arguments... arguments) {
    using Typed = Result(decltype(argument(arguments).address())...);
    return reinterpret_cast<Typed*>(routine)(argument(arguments).address()...);
}

}  // namespace

#endif
