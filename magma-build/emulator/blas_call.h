// One call of cuBLAS, with its arguments' types erased. The same code describes its operands twice: when the call is
// made, to refuse wrong sizes, and when its turn has come, to check their memory.
#ifndef MAGMA_EMULATOR_BLAS_CALL_H
#define MAGMA_EMULATOR_BLAS_CALL_H

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "api.h"
#include "internal.h"
#include "magma_config.h"

#pragma GCC visibility push(hidden)
namespace emulator {

#ifdef MAGMA_ILP64
using Integer = long long;
#else
using Integer = int;
#endif
using Routine = void();

struct Context {
    cudaStream_t stream = nullptr;
    cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
    cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
};

inline Context& context(cublasHandle_t handle) {
    if (handle) return *reinterpret_cast<Context*>(handle);
    stop("cuBLAS is called with a null handle");
}

// An option is the letter that Fortran's BLAS has for it. Both platforms are little-endian, so the address of `bits`
// serves for a letter and for an integer of either width.
struct Value {
    enum class Kind : char { number, stride, pointer, pointers } kind;
    // The size of what a pointer leads to.
    unsigned char element;
    long long bits;

    Value() : Value(0) {}
    Value(int number) : kind(Kind::number), element(0), bits(number) {}
    Value(long stride) : kind(Kind::stride), element(0), bits(stride) {}
    Value(long long stride) : kind(Kind::stride), element(0), bits(stride) {}
    Value(cublasOperation_t option) : Value(option == CUBLAS_OP_N ? 'N' : option == CUBLAS_OP_T ? 'T' : 'C') {}
    Value(cublasFillMode_t option) : Value(option == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U') {}
    Value(cublasSideMode_t option) : Value(option == CUBLAS_SIDE_LEFT ? 'L' : 'R') {}
    Value(cublasDiagType_t option) : Value(option == CUBLAS_DIAG_UNIT ? 'U' : 'N') {}
    Value(const void* at, size_t bytes) : kind(Kind::pointer), element(bytes), bits(reinterpret_cast<intptr_t>(at)) {}
    template <class T, class = std::enable_if_t<!std::is_pointer_v<T>>>
    Value(const T* at) : Value(at, sizeof(T)) {}
    template <class T>
    Value(T* const* list) : kind(Kind::pointers), element(sizeof(T)), bits(reinterpret_cast<intptr_t>(list)) {}

    operator int() const { return int(bits); }
    char* at(long long index = 0) const { return reinterpret_cast<char*>(bits) + index * element; }
    Value after(long long count) const { return {at(count), element}; }
};

struct Call {
    const char* name;
    Routine* routine;
    void (*describe)(Call&);
    size_t count;
    Value arguments[19];
    bool is_running, is_valid, has_scalars_on_host, has_result_on_host;
    // Copies of the scalars that were on the host, and how many have been described.
    alignas(16) char scalars[3][48];
    unsigned copied;

    // The first arguments, for a structured binding.
    template <size_t wanted>
    std::array<Value, wanted>& first() {
        return reinterpret_cast<std::array<Value, wanted>&>(arguments);
    }

    // These describe an operand.
    void scalar(Value& pointer, int length = 1);
    void result(Value pointer, int length = 1);
    void vector(const char* what, Access access, Value pointer, int length, int step);
    // `operation` says whether the matrix is stored transposed.
    void matrix(const char* what, Access access, Value pointer, int operation, int rows, int columns, int ld);
    void triangle(const char* what, Access access, Value pointer, int fill, int order, int ld, int diagonal = 'N');
    // Only meaningful while the call is running.
    bool is_zero(Value scalar_pointer) const;

    // Calls `routine` with the call's own arguments, if the call is running.
    void run() const;
};

// Calls BLAS or LAPACK. Every argument goes by address.
template <class Result = void>
Result fortran(Routine* routine, const Value* values, size_t count) {
    const void* list[13] = {};
    for (size_t i = 0; i < count; i++)
        list[i] = values[i].kind == Value::Kind::pointer ? values[i].at() : (const void*)&values[i].bits;
    using Any = const void*;
    // The lengths of up to four letters come last, if the routine takes them at all.
    using Typed = Result(Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any, Any);
    const Any one = reinterpret_cast<Any>(1);
    std::fill(list + count, list + 13, one);
    return reinterpret_cast<Typed*>(routine)(list[0], list[1], list[2], list[3], list[4], list[5], list[6], list[7],
                                             list[8], list[9], list[10], list[11], list[12], one, one, one, one);
}

template <class Result = void>
Result fortran(Routine* routine, std::initializer_list<Value> values) {
    return fortran<Result>(routine, values.begin(), values.size());
}

// Queues the call on the handle's stream, and waits if it has a result for the host.
cublasStatus_t submit(cublasHandle_t handle, const char* name, void (*describe)(Call&), Routine* routine,
                      std::initializer_list<Value> arguments);

// Runs `plain` for each member of a batch. The last argument is their number.
void for_each_in_batch(Call& call, void (*plain)(Call&));

template <void (*plain)(Call&)>
void batched(Call& call) {
    for_each_in_batch(call, plain);
}

}  // namespace emulator
#pragma GCC visibility pop

#endif
