// What compiled kernels ask of the emulator. Every kernel file reads this header, so a change recompiles them all.
//
// The emulator's files are written with CUDA's names. For `cpu-hip`, magma-build replaces those with HIP's.
#ifndef MAGMA_EMULATOR_RUNTIME_H
#define MAGMA_EMULATOR_RUNTIME_H

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime.h>
#else
#include <cuda_runtime.h>
#endif

#pragma GCC visibility push(hidden)
namespace emulator {

struct Index {
    unsigned x, y, z;
    operator dim3() const { return {x, y, z}; }
};

// These describe the GPU thread that is running now. Within one thread they never change, and the compiler does not
// report reads of constants to the memory checks.
extern const Index threadIdx asm("magma_emulator_thread_index"), blockIdx asm("magma_emulator_block_index");
extern const Index blockDim asm("magma_emulator_block_size"), gridDim asm("magma_emulator_grid_size");
extern const int lanes_per_warp asm("magma_emulator_warp_size");
// Before a kernel's first launch, one of its threads is started and stopped again, to learn its launch bounds.
extern const bool is_probing asm("magma_emulator_is_probing");

struct Launch {
    const char* name;
    const void* kernel;
    dim3 grid, block;
    size_t dynamic_shared_bytes;
    cudaStream_t stream;
    // The sum of all __shared__ variables in the kernel's file, which the kernel's own cannot exceed.
    size_t most_static_shared_bytes;
    bool is_cooperative;
    // Whether the caller gets the result, as from cudaLaunchKernel, and may then use another kernel.
    bool is_tried;
};

// Where one __shared__ variable lies in every block of a launch.
struct SharedSlot {
    unsigned long long launch;
    size_t offset;
};

// Queues a call of thread(copy of closure) for every thread of the grid, or refuses the launch as a GPU would.
cudaError_t launch_grid(const Launch& launch, void (*thread)(void*), const void* closure, size_t closure_bytes);
void end_probe(long max_threads, long min_blocks = 0);

void* static_shared(SharedSlot& slot, size_t bytes, const char* name);
void* dynamic_shared();
// Checks the address of an atomic operation.
void check_atomic(const volatile void* address, size_t bytes);
void fence();

void sync_warp(unsigned long long mask);
void sync_block();
void sync_grid();
// Gives every other thread of the block a turn, for code that counts on a warp running in step.
void let_others_catch_up();
// Is called for each pass of a loop that may be waiting for another thread.
void iterate();

unsigned lane();
unsigned long long shuffle(unsigned long long mask, unsigned long long value, unsigned source_lane);

}  // namespace emulator
#pragma GCC visibility pop

// Only an emulated package has these functions. docs/cpu.md describes them.
#pragma GCC visibility push(default)
extern "C" {
const char* magma_cpu_gpu(void);
unsigned long long magma_cpu_launch_count(void);
void magma_cpu_reverse_threads(bool reversed);
unsigned long long magma_cpu_allocated_bytes(void);
unsigned long long magma_cpu_copied_bytes(void);
void magma_cpu_set_free_bytes(size_t bytes);
}
#pragma GCC visibility pop

#endif
