// The kernel that is running, as the scheduler and the checks of its accesses share it.
#ifndef MAGMA_EMULATOR_KERNEL_H
#define MAGMA_EMULATOR_KERNEL_H

#include <vector>

#include "internal.h"

#pragma GCC visibility push(hidden)
namespace emulator {

// CUDA's limit on a thread's local memory. Only the pages that are touched take memory.
constexpr size_t stack_bytes = 512 * 1024;
// Each __shared__ variable of a block starts a line of its own in this space, with at least one unused line before it.
constexpr size_t shared_space_bytes = 1024 * 1024;

enum class State { ready, looping, at_warp_barrier, at_block_barrier, at_grid_barrier, finished };

struct Thread {
    void* fiber;
    char* stack_top;
    Index index;
    State state;
    unsigned long long warp_mask;
    unsigned long long offered;  // To the other lanes, in a shuffle.
};

struct Block {
    Index index;
    std::vector<Thread> threads;
    size_t unfinished, at_block_barrier, at_warp_barrier;
    char* shared;
    // For the check of races: the stretch between two of the block's barriers, whether a thread has called
    // __threadfence in it, and for each thread how many barriers of each lane in its warp it knows of.
    unsigned long long phase;
    bool is_fenced;
    std::vector<unsigned> known;
};

struct SharedVariable {
    const char* name;
    size_t offset, bytes;
};

struct Task {
    Launch launch;
    void (*thread)(void*);
    void* closure;
    size_t closure_bytes, most_resident_blocks, static_shared_limit;
    bool is_reversed;
};

struct Grid {
    const Task* task;
    // The block's shared variables, of which the first is the dynamic shared memory.
    std::vector<SharedVariable> shared;
    size_t static_shared_bytes;
    size_t unfinished, at_grid_barrier;
    long long passes_since_an_end;
    bool is_abandoned;
};

extern Grid grid;
extern Block* block;
extern Thread* thread;
extern uintptr_t stack_bottom;
// Host code in a kernel file calls the same hooks, and other threads may be running it.
extern __thread bool is_in_kernel __attribute__((tls_model("local-dynamic")));

inline size_t volume(dim3 size) { return size_t(size.x) * size.y * size.z; }

// grid.cpp

// The kernel's launch bounds, or 0.
long probe(const Task& task);
// Is false if the kernel's static shared memory turned out not to fit. It then ends at once.
bool run_grid(const Task& task);
// As in "thread (1, 0, 0) of block (0, 0, 0)".
std::string thread_name(const Thread& which);
// The kernel's name, with its template arguments.
std::string kernel_name();

// accesses.cpp

// Makes the next access to any address go through the full check.
void forget_checked_ranges();
// gcc calls no hook for a struct that is passed by value from memory, so such a read may fault instead.
void check_missed_access(uintptr_t address);

// races.cpp

// Whether MAGMA_CPU_RACES is set.
extern bool checks_races;
void note_shared_access(const SharedVariable& variable, size_t offset, size_t bytes, Access access);
// The running thread gives way.
void settle_shared_write();
void start_phase(Block& which);
// These lanes of the warp that starts at thread `first` have met at a barrier.
void note_warp_barrier(size_t first, unsigned long long lanes);

}  // namespace emulator
#pragma GCC visibility pop

#endif
