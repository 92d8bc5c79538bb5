// The CUDA runtime's memory, which here is the host's.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

#include "runtime.h"

using namespace emulator;

namespace {

constexpr size_t h100_bytes = size_t(80) << 30;
constexpr size_t alignment = 512;

struct Allocation {
    size_t bytes;
    cudaMemoryType type;
};

struct Memory {
    std::mutex mutex;
    std::map<const char*, Allocation> allocations;
    // Each allocation is filled, so more than the machine has would get the program killed instead of an error.
    const size_t most_bytes = std::min<size_t>(h100_bytes, sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE));
    size_t device_bytes = most_bytes;
    size_t device_bytes_used = 0;
};

std::atomic<unsigned long long> allocated_bytes, copied_bytes;

// Never destroyed, since other static objects may free memory as they go.
Memory& memory() {
    static Memory* const only = new Memory;
    return *only;
}

cudaError_t allocate(void** pointer, size_t bytes, cudaMemoryType type) {
    if (!pointer) return record(cudaErrorInvalidValue);
    *pointer = nullptr;
    if (bytes == 0) return cudaSuccess;
    Memory& all = memory();
    const std::lock_guard<std::mutex> lock(all.mutex);
    const bool is_on_device = type == cudaMemoryTypeDevice;
    const size_t room = is_on_device ? all.device_bytes - all.device_bytes_used : all.most_bytes;
    if (bytes > room) return record(cudaErrorMemoryAllocation);
    // A GPU hands out whole granules, and several of MAGMA's kernels read a little past their matrix.
    const size_t rounded = (bytes + alignment - 1) / alignment * alignment;
    if (posix_memalign(pointer, alignment, rounded) != 0) return record(cudaErrorMemoryAllocation);
    memset(*pointer, unset_byte, rounded);
    all.allocations[static_cast<char*>(*pointer)] = {bytes, type};
    if (is_on_device) all.device_bytes_used += bytes;
    allocated_bytes += bytes;
    return cudaSuccess;
}

cudaError_t deallocate(void* pointer, cudaMemoryType type) {
    if (!pointer) return cudaSuccess;
    Memory& all = memory();
    const std::lock_guard<std::mutex> lock(all.mutex);
    const auto found = all.allocations.find(static_cast<char*>(pointer));
    if (found == all.allocations.end() || found->second.type != type) return record(cudaErrorInvalidValue);
    if (type == cudaMemoryTypeDevice) all.device_bytes_used -= found->second.bytes;
    all.allocations.erase(found);
    free(pointer);
    return cudaSuccess;
}

}  // namespace

unsigned long long magma_cpu_allocated_bytes(void) { return allocated_bytes; }
unsigned long long magma_cpu_copied_bytes(void) { return copied_bytes; }

void magma_cpu_set_free_bytes(size_t bytes) {
    Memory& all = memory();
    const std::lock_guard<std::mutex> lock(all.mutex);
    all.device_bytes = all.device_bytes_used + std::min(bytes, all.most_bytes - all.device_bytes_used);
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, cudaMemoryTypeDevice); }
cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return allocate(pointer, bytes, cudaMemoryTypeHost); }
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) { return cudaMallocHost(pointer, bytes); }
cudaError_t cudaFree(void* pointer) { return deallocate(pointer, cudaMemoryTypeDevice); }
cudaError_t cudaFreeHost(void* pointer) { return deallocate(pointer, cudaMemoryTypeHost); }

cudaError_t cudaMemGetInfo(size_t* unused, size_t* total) {
    Memory& all = memory();
    const std::lock_guard<std::mutex> lock(all.mutex);
    *total = all.device_bytes;
    *unused = all.device_bytes - all.device_bytes_used;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    Memory& all = memory();
    const std::lock_guard<std::mutex> lock(all.mutex);
    const char* address = static_cast<const char*>(pointer);
    *attributes = {};
    const auto after = all.allocations.upper_bound(address);
    if (after == all.allocations.begin()) return cudaSuccess;
    const auto& [start, allocation] = *std::prev(after);
    if (address >= start + allocation.bytes) return cudaSuccess;
    attributes->type = allocation.type;
    attributes->devicePointer = const_cast<void*>(pointer);
    if (allocation.type == cudaMemoryTypeHost) attributes->hostPointer = attributes->devicePointer;
    return cudaSuccess;
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
    if (bytes == 0) return cudaSuccess;
    if (!to) return record(cudaErrorInvalidValue);
    memset(to, value, bytes);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
    if (bytes == 0) return cudaSuccess;
    if (!to || !from) return record(cudaErrorInvalidValue);
    memmove(to, from, bytes);
    copied_bytes += bytes;
    return cudaSuccess;
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind) {
    if (height > 1 && (width > to_pitch || width > from_pitch)) return record(cudaErrorInvalidPitchValue);
    for (size_t row = 0; row < height; row++)
        memmove(static_cast<char*>(to) + row * to_pitch, static_cast<const char*>(from) + row * from_pitch, width);
    copied_bytes += width * height;
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t) { return cudaMemset(to, value, bytes); }

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t) {
    return cudaMemcpy(to, from, bytes, kind);
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t) {
    return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}

// A __device__ variable is an ordinary global here, and its symbol is its address.
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return cudaMemcpy(static_cast<char*>(const_cast<void*>(symbol)) + offset, from, bytes, kind);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
    return cudaMemcpy(to, static_cast<const char*>(symbol) + offset, bytes, kind);
}
