// cuBLAS's handles, its copies, and what all of its routines have in common.
#include "blas_call.h"

#include <algorithm>
#include <cstdlib>

using namespace emulator;

namespace {

constexpr cublasStatus_t success = CUBLAS_STATUS_SUCCESS;

cublasStatus_t copy_matrix(const char* call, int rows, int columns, int size, const void* from, int from_ld, void* to,
                           int to_ld, cudaMemcpyKind kind, cudaStream_t stream, bool is_async) {
    if (rows < 0 || columns < 0 || size <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    if (rows == 0 || columns == 0) return success;
    if (from_ld <= 0 || to_ld <= 0) return CUBLAS_STATUS_INVALID_VALUE;
    const auto region = [&](const void* start, size_t ld) {
        return Region{start, size_t(rows) * size, size_t(columns), ld * size};
    };
    const cudaError_t error = copy(call, region(to, to_ld), region(from, from_ld), kind, stream, is_async);
    return error == cudaSuccess ? success : CUBLAS_STATUS_MAPPING_ERROR;
}

}  // namespace

void Call::scalar(Value& pointer, int length) {
    if (!has_scalars_on_host) return vector("scalar", Access::read, pointer, length, 1);
    // A call's scalars are described in the same order when it is made and when it runs.
    char* const kept = scalars[copied++];
    if (is_running)
        pointer = {kept, pointer.element};
    else
        memcpy(kept, pointer.at(), length * pointer.element);
}

void Call::result(Value pointer, int length) {
    if (!has_scalars_on_host) return vector("result", Access::write, pointer, length, 1);
    has_result_on_host = true;
    const uintptr_t address = pointer.bits;
    if (const Allocation found = allocation_at(address); found.number && found.kind == Kind::device)
        stop("%s takes its result for host memory, but it is %s", name, emulator::describe(address, 1).c_str());
}

void Call::vector(const char* what, Access access, Value pointer, int length, int step) {
    if (!is_running || length <= 0) return;
    const Region region = {pointer.at(), pointer.element, size_t(length), size_t(std::abs(step)) * pointer.element};
    require_reachable(name, what, region);
    use(region, access);
}

void Call::matrix(const char* what, Access access, Value pointer, int operation, int rows, int columns, int ld) {
    if (operation != 'N') std::swap(rows, columns);
    is_valid &= rows >= 0 && columns >= 0 && (ld >= rows || columns == 0);
    if (!is_running) return;
    const Region region = {pointer.at(), size_t(rows) * pointer.element, size_t(columns), size_t(ld) * pointer.element};
    require_reachable(name, what, region);
    use(region, access);
}

void Call::triangle(const char* what, Access access, Value pointer, int fill, int order, int ld, int diagonal) {
    is_valid &= order >= 0 && ld >= order;
    if (!is_running || order == 0) return;
    const size_t element = pointer.element, skipped = diagonal == 'U';
    const Region whole = {pointer.at(), order * element, size_t(order), ld * element};
    require_reachable(name, what, whole);
    open_device_memory(whole);
    for (size_t column = 0; column < whole.rows; column++) {
        const size_t first = fill == 'L' ? column + skipped : 0, end = fill == 'L' ? order : column + 1 - skipped;
        add_to_footprint(whole.address() + column * whole.pitch + first * element, (end - first) * element, access);
    }
}

bool Call::is_zero(Value pointer) const {
    const char zero[16] = {};
    return is_running && memcmp(pointer.at(), zero, pointer.element) == 0;
}

void Call::run() const {
    if (is_running) fortran(routine, arguments, count);
}

cublasStatus_t emulator::submit(cublasHandle_t handle, const char* name, void (*describe)(Call&), Routine* routine,
                                std::initializer_list<Value> arguments) {
    const Context settings = context(handle);
    const bool is_on_host = settings.pointer_mode == CUBLAS_POINTER_MODE_HOST;
    Call call = {name, routine, describe, arguments.size(), {}, false, true, is_on_host, false, {}, 0};
    std::copy(arguments.begin(), arguments.end(), call.arguments);
    describe(call);
    if (!call.is_valid) return CUBLAS_STATUS_INVALID_VALUE;
    const std::lock_guard<std::recursive_mutex> lock(queue_mutex());
    submit(settings.stream, name, [call]() mutable {
        call.is_running = true;
        call.copied = 0;
        set_blas_is_running(true);
        call.describe(call);
        set_blas_is_running(false);
    });
    if (call.has_result_on_host) synchronize(settings.stream);
    return success;
}

void emulator::for_each_in_batch(Call& call, void (*plain)(Call&)) {
    const int members = call.arguments[call.count - 1];
    call.is_valid &= members >= 0;
    for (int member = 0; member < (call.is_running ? members : 1); member++) {
        Call one = call;
        one.count = 0;
        for (const Value* each = call.arguments; each < call.arguments + call.count - 1; each++) {
            if (each->kind == Value::Kind::stride) {
                // A stride comes after the pointer and the leading dimension that it belongs to.
                Value& pointer = one.arguments[one.count - 2];
                pointer = pointer.after(member * each->bits);
                continue;
            }
            one.arguments[one.count++] = *each;
            if (each->kind != Value::Kind::pointers || !call.is_running) continue;
            const Value entry = Value(each->at(), sizeof(void*)).after(member);
            call.vector("array of pointers", Access::read, entry, 1, 1);
            one.arguments[one.count - 1] = {*reinterpret_cast<void**>(entry.at()), each->element};
        }
        plain(one);
        call.is_valid &= one.is_valid;
        if (!call.is_running) memcpy(call.scalars, one.scalars, sizeof call.scalars);
    }
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
    *handle = reinterpret_cast<cublasHandle_t>(new Context);
    return success;
}

// As documented, it waits for the device.
cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    synchronize_device();
    delete reinterpret_cast<Context*>(handle);
    return success;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    context(handle).stream = stream;
    return success;
}

cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream) {
    *stream = context(handle).stream;
    return success;
}

cublasStatus_t cublasSetAtomicsMode(cublasHandle_t, cublasAtomicsMode_t) { return success; }

cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode) {
    context(handle).pointer_mode = mode;
    return success;
}

cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode) {
    *mode = context(handle).pointer_mode;
    return success;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode) {
    context(handle).math_mode = mode;
    return success;
}

cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode) {
    *mode = context(handle).math_mode;
    return success;
}

#define COPIES(verb, kind)                                                                                             \
    cublasStatus_t cublas##verb##Matrix(int rows, int columns, int size, const void* from, int from_ld, void* to,      \
                                        int to_ld) {                                                                   \
        return copy_matrix(__func__, rows, columns, size, from, from_ld, to, to_ld, kind, nullptr, false);             \
    }                                                                                                                  \
    cublasStatus_t cublas##verb##MatrixAsync(int rows, int columns, int size, const void* from, int from_ld, void* to, \
                                             int to_ld, cudaStream_t stream) {                                         \
        return copy_matrix(__func__, rows, columns, size, from, from_ld, to, to_ld, kind, stream, true);               \
    }                                                                                                                  \
    cublasStatus_t cublas##verb##Vector(int n, int size, const void* from, int from_step, void* to, int to_step) {     \
        return copy_matrix(__func__, 1, n, size, from, from_step, to, to_step, kind, nullptr, false);                  \
    }                                                                                                                  \
    cublasStatus_t cublas##verb##VectorAsync(int n, int size, const void* from, int from_step, void* to, int to_step,  \
                                             cudaStream_t stream) {                                                    \
        return copy_matrix(__func__, 1, n, size, from, from_step, to, to_step, kind, stream, true);                    \
    }
COPIES(Set, cudaMemcpyHostToDevice)
COPIES(Get, cudaMemcpyDeviceToHost)
