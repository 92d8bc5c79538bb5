// What the parts of the emulator ask of each other.
#ifndef MAGMA_EMULATOR_INTERNAL_H
#define MAGMA_EMULATOR_INTERNAL_H

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <utility>

#include "runtime.h"

#pragma GCC visibility push(hidden)
namespace emulator {

#ifdef __HIP_PLATFORM_AMD__
constexpr bool is_amd = true;
#else
constexpr bool is_amd = false;
#endif

// New memory is filled with this byte, which makes a NaN of every floating-point type.
constexpr int unset_byte = 0xff;

// `rows` runs of `width` bytes that start `pitch` bytes apart.
struct Region {
    const void* start;
    size_t width, rows, pitch;

    uintptr_t address() const { return reinterpret_cast<uintptr_t>(start); }
    size_t span() const { return width && rows ? (rows - 1) * pitch + width : 0; }
};

// cudart.cpp

// Keeps a failure for cudaGetLastError, and returns it.
cudaError_t record(cudaError_t error);
__attribute__((format(printf, 1, 2))) std::string text(const char* format, ...);
// Prints the message and ends the program.
[[noreturn]] __attribute__((format(printf, 1, 2))) void stop(const char* format, ...);
[[noreturn]] void not_emulated(const char* what);

// gpu.cpp

constexpr int max_threads_per_block = 1024;
constexpr int registers_per_multiprocessor = 65536;

// One row of data/emulated-gpus.toml.
struct Gpu {
    const char* name;
    const char* arch;
    bool is_amd;
    int major, minor, lanes, multiprocessors, threads_per_multiprocessor, blocks_per_multiprocessor;
    size_t shared_limit, opt_in_shared_limit, shared_per_multiprocessor, memory;
};

// What a real compiler made of a kernel. A zero stands for no limit.
struct Resources {
    int registers, max_threads;
    size_t static_shared_bytes;
};

// The GPU that MAGMA_CPU_GPU names.
const Gpu& gpu();
// Whether an environment variable is 1.
bool is_switched_on(const char* variable);
// What the file that MAGMA_CPU_LIMITS names says of a kernel, or null.
const Resources* real_resources(const void* kernel);
// The name of the function that holds this address, with its parameters. It is empty in a stripped library.
std::string function_at(const void* address);

// memory.cpp

enum class Kind { device, pinned, managed };

struct Allocation {
    uintptr_t start;
    size_t bytes;
    Kind kind;
    bool is_freed;
    // It counts the process's allocations from 1.
    unsigned long long number;

    bool holds(uintptr_t address, size_t size) const {
        return !is_freed && address >= start && size <= bytes && address - start <= bytes - size;
    }
};

// The allocation that an address is in, or else the nearest one if it is in a gap between them. Its number is 0 for
// ordinary host memory. A __device__ variable gives the range of all such variables.
Allocation allocation_at(uintptr_t address);
// Says where an address is, as in "8 bytes past the end of device allocation 3 (800 bytes at 0x…)".
std::string describe(uintptr_t address, size_t bytes);
// Device memory is protected from the host. This lifts that for a range, until close_device_memory.
void open_device_memory(Region region);
void close_device_memory();
// While it is set, a fault in device memory is the host BLAS's, which may read a little past its operands.
void set_blas_is_running(bool is_running);

// streams.cpp

// It is held while work is queued or runs.
std::recursive_mutex& queue_mutex();
// Queues work, which runs only once the host has to wait for it. `name` must last for ever.
void submit(cudaStream_t stream, const char* name, std::function<void()> work, bool uses_pageable_memory = false);
void synchronize(cudaStream_t stream);
void synchronize_device();
// Whether queued work uses ordinary host memory, so that a new copy cannot take its source ahead of its turn.
bool pageable_memory_is_in_use();

// footprints.cpp

enum class Access { read, write };

// One bit for each byte of a line of addresses.
constexpr size_t line_bytes = 4096;
struct Line {
    uint64_t bits[2][line_bytes / 64];
};

struct Ticket {
    const char* name;
    // Streams and pieces of work are both numbered from 1, in the order in which they were made.
    unsigned long long stream, number;
};

// `is_after` says whether the work that is about to run was ordered after an earlier piece, which ended when the given
// number of pieces had been queued. `is_kept` says whether any queued work is not ordered after this one.
void begin_footprint(const Ticket& ticket, std::function<bool(Ticket, unsigned long long)> is_after, bool is_kept);
void end_footprint(unsigned long long queued);
// Forgets the work that ended before this piece was queued.
void forget_footprints(unsigned long long oldest_queued);
// The running work's bits for the line of this address, or null if no other stream can race with it.
Line* footprint_line(uintptr_t address);
void mark(Line& line, size_t offset, size_t bytes, Access access);
void add_to_footprint(uintptr_t address, size_t bytes, Access access);

// Stops the program unless the GPU can reach all of the region. `what` names it among the arguments of `call`.
void require_reachable(const char* call, const char* what, const Region& region);
// Lets the running work use a region, and adds that to its footprint.
void use(Region region, Access access);

// copies.cpp

cudaError_t copy(const char* call, Region to, Region from, cudaMemcpyKind kind, cudaStream_t stream, bool is_async);

}  // namespace emulator
#pragma GCC visibility pop

#endif
