// Copies and fills. When each of them waits follows "API synchronization behavior" in the CUDA runtime's manual.
#include <atomic>
#include <cstring>
#include <vector>

#include "internal.h"

using namespace emulator;

namespace {

std::atomic<unsigned long long> copied_bytes;

enum class Side { either, host, device };
enum class Place { pageable, pinned, device };

// CUDA leaves a copy undefined whose pointers do not fit its direction.
Place place_of(const char* call, const char* what, Region region, Side side) {
    const Allocation found = allocation_at(region.address());
    if (found.number == 0 && side != Side::device) return Place::pageable;
    require_reachable(call, what, region);
    if (found.kind == Kind::device && side == Side::host)
        stop("%s takes its %s for host memory, but it is %s", call, what, describe(region.address(), 1).c_str());
    const bool is_on_host = found.kind == Kind::pinned || (found.kind == Kind::managed && side == Side::host);
    return is_on_host ? Place::pinned : Place::device;
}

void move(Region to, Region from) {
    char* const target = static_cast<char*>(const_cast<void*>(to.start));
    if (to.width == to.pitch && from.width == from.pitch) return void(memmove(target, from.start, to.span()));
    for (size_t row = 0; row < to.rows; row++)
        memmove(target + row * to.pitch, static_cast<const char*>(from.start) + row * from.pitch, to.width);
}

cudaError_t fill(const char* call, Region to, int value, cudaStream_t stream, bool is_async) {
    if (to.span() == 0) return cudaSuccess;
    if (!to.start) return record(cudaErrorInvalidValue);
    const Place place = place_of(call, "destination", to, Side::device);
    submit(stream, call, [to, value] {
        use(to, Access::write);
        for (size_t row = 0; row < to.rows; row++)
            memset(static_cast<char*>(const_cast<void*>(to.start)) + row * to.pitch, value, to.width);
    });
    if (!is_async && place == Place::pinned) synchronize(stream);
    return cudaSuccess;
}

Region run_of(const void* start, size_t bytes) { return {start, bytes, 1, bytes}; }

}  // namespace

cudaError_t emulator::copy(const char* call, Region to, Region from, cudaMemcpyKind kind, cudaStream_t stream,
                           bool is_async) {
    if (to.rows > 1 && (to.width > to.pitch || from.width > from.pitch)) return record(cudaErrorInvalidPitchValue);
    if (to.span() == 0) return cudaSuccess;
    // A count of bytes that overflowed is huge.
    if (!to.start || !from.start || (to.width | to.rows | to.pitch | from.pitch) >> 62)
        return record(cudaErrorInvalidValue);
    const auto side = [kind](cudaMemcpyKind from_or_to_device) {
        return kind == cudaMemcpyDefault                                       ? Side::either
               : kind == cudaMemcpyDeviceToDevice || kind == from_or_to_device ? Side::device
                                                                               : Side::host;
    };
    const Place source = place_of(call, "source", from, side(cudaMemcpyDeviceToHost));
    const Place target = place_of(call, "destination", to, side(cudaMemcpyHostToDevice));
    const bool is_pageable = source == Place::pageable || target == Place::pageable;
    copied_bytes += to.width * to.rows;

    const std::lock_guard<std::recursive_mutex> lock(queue_mutex());
    if (!is_amd && source == Place::pageable && target == Place::device &&
        (!is_async || !pageable_memory_is_in_use())) {
        // The driver takes a copy of ordinary memory before it returns, but the device may get it later.
        if (!is_async) synchronize(stream);
        std::vector<char> staged(to.width * to.rows);
        move({staged.data(), to.width, to.rows, to.width}, from);
        submit(stream, call, [to, staged = std::move(staged)] {
            use(to, Access::write);
            move(to, {staged.data(), to.width, to.rows, to.width});
        });
        return cudaSuccess;
    }
    const auto work = [to, from] {
        use(from, Access::read);
        use(to, Access::write);
        move(to, from);
    };
    submit(stream, call, work, is_pageable);
    const bool uses_host = source != Place::device || target != Place::device;
    const bool is_within_host = source != Place::device && target != Place::device;
    // HIP promises that a copy from or to ordinary memory has ended when it returns. CUDA does not.
    if (is_within_host || (uses_host && !is_async) || source == Place::pageable || (is_pageable && is_amd))
        synchronize(stream);
    return cudaSuccess;
}

unsigned long long magma_cpu_copied_bytes(void) { return copied_bytes; }

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
    return fill("cudaMemset", run_of(to, bytes), value, nullptr, false);
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
    return fill("cudaMemsetAsync", run_of(to, bytes), value, stream, true);
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
    return fill("cudaMemset2DAsync", {to, width, height, pitch}, value, stream, true);
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
    return copy("cudaMemcpy", run_of(to, bytes), run_of(from, bytes), kind, nullptr, false);
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    return copy("cudaMemcpyAsync", run_of(to, bytes), run_of(from, bytes), kind, stream, true);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
    return copy("cudaMemcpy2D", {to, width, height, to_pitch}, {from, width, height, from_pitch}, kind, nullptr, false);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
    return copy("cudaMemcpy2DAsync", {to, width, height, to_pitch}, {from, width, height, from_pitch}, kind, stream,
                true);
}

// A __device__ variable is a global of its file here, and its symbol is its address.
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    const char* const to = static_cast<const char*>(symbol) + offset;
    return copy("cudaMemcpyToSymbol", run_of(to, bytes), run_of(from, bytes), kind, nullptr, false);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    const char* const from = static_cast<const char*>(symbol) + offset;
    return copy("cudaMemcpyFromSymbol", run_of(to, bytes), run_of(from, bytes), kind, nullptr, false);
}
