// Runs a grid with one fiber for each GPU thread. Threads take turns in order, from barrier to barrier, and a block
// runs to its end unless it waits for another.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <list>

#include "fiber.h"
#include "kernel.h"

// runtime.h declares these symbols as constants, under other names.
#pragma GCC visibility push(hidden)
extern "C" {
emulator::Index magma_emulator_thread_index, magma_emulator_block_index;
emulator::Index magma_emulator_block_size, magma_emulator_grid_size;
int magma_emulator_warp_size;
bool magma_emulator_is_probing;
}
#pragma GCC visibility pop

namespace emulator {

Grid grid;
Block* block;
Thread* thread;
uintptr_t stack_bottom;
__thread bool is_in_kernel __attribute__((tls_model("local-dynamic")));

namespace {

constexpr size_t stacks_per_mapping = 256;
// Each stack is shifted by this much, or else the tops of all stacks would compete for the same cache lines.
constexpr size_t stack_stagger = 320;

// After this many passes of its loops, a thread may be waiting, so the others get a turn.
constexpr int passes_per_turn = 1024;
// A kernel whose loops make this many passes while no thread ends is taken to be stuck.
constexpr long long most_passes_without_an_end = 1LL << 30;

struct Device {
    std::list<Block> resident_blocks, spare_blocks;
    std::vector<char*> spare_stacks;
};

// Never destroyed, since other static objects may launch kernels as they go.
Device& device() {
    static Device* const only = new Device;
    return *only;
}

void* scheduler;
// It starts above 0, which is what an unused SharedSlot holds.
unsigned long long attempt = 1;
int passes_left;
long probed_bounds;

const char* name() { return grid.task->launch.name; }
size_t lanes() { return magma_emulator_warp_size; }

void suspend(State state) {
    thread->state = state;
    magma_emulator_switch_fiber(&thread->fiber, scheduler);
}

void thread_main() {
    grid.task->thread(grid.task->closure);
    block->unfinished--;
    grid.unfinished--;
    grid.passes_since_an_end = 0;
    suspend(State::finished);
}

// No thread of the grid runs again.
void abandon() {
    grid.is_abandoned = true;
    suspend(State::finished);
}

char* reserve(size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) stop("there is no memory for the threads of %s", name());
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return static_cast<char*>(memory);
}

char* take_stack() {
    std::vector<char*>& spare = device().spare_stacks;
    if (spare.empty()) {
        char* const memory = reserve(stacks_per_mapping * (stack_bytes + stack_stagger));
        for (size_t i = 1; i <= stacks_per_mapping; i++) spare.push_back(memory + i * (stack_bytes + stack_stagger));
    }
    char* top = spare.back();
    spare.pop_back();
    return top;
}

void release_stack(Thread& owner) {
    if (owner.stack_top) device().spare_stacks.push_back(owner.stack_top);
    owner.stack_top = nullptr;
}

void start_block(Index index, dim3 size) {
    Device& all = device();
    if (all.spare_blocks.empty()) all.spare_blocks.emplace_back().shared = reserve(shared_space_bytes);
    all.resident_blocks.splice(all.resident_blocks.end(), all.spare_blocks, all.spare_blocks.begin());
    Block& started = all.resident_blocks.back();
    started.index = index;
    started.unfinished = volume(size);
    started.at_block_barrier = started.at_warp_barrier = 0;
    for (const SharedVariable& each : grid.shared) memset(started.shared + each.offset, unset_byte, each.bytes);
    started.threads.resize(volume(size));
    Thread* next = started.threads.data();
    for (unsigned z = 0; z < size.z; z++)
        for (unsigned y = 0; y < size.y; y++)
            for (unsigned x = 0; x < size.x; x++) *next++ = {nullptr, nullptr, {x, y, z}, State::ready, 0, 0};
    started.known.clear();
    if (checks_races) start_phase(started);
}

void release(Block& waiting, State barrier) {
    for (Thread& each : waiting.threads)
        if (each.state == barrier) each.state = State::ready;
    if (checks_races) start_phase(waiting);
}

// Frees the lanes that `waiting` names, once each of them has arrived or finished.
void try_warp_barrier(const Thread& waiting) {
    const size_t first = (&waiting - block->threads.data()) / lanes() * lanes();
    const size_t count = std::min(lanes(), block->threads.size() - first);
    Thread* warp = &block->threads[first];
    unsigned long long arrived = 0;
    for (size_t i = 0; i < count; i++) {
        if (!(waiting.warp_mask >> i & 1) || warp[i].state == State::finished) continue;
        // On AMD's GPUs, a lane that has taken another branch simply takes no part.
        if (is_amd && warp[i].state == State::at_block_barrier) continue;
        if (warp[i].state != State::at_warp_barrier) return;
        arrived |= 1ull << i;
    }
    for (size_t i = 0; i < count; i++)
        if (arrived >> i & 1) warp[i].state = State::ready;
    block->at_warp_barrier -= __builtin_popcountll(arrived);
    if (checks_races) note_warp_barrier(first, arrived);
}

enum class Progress { none, only_loops, some };

// Gives each thread of the block that can run one turn.
Progress take_turns() {
    if (block->at_block_barrier == block->unfinished) {
        block->at_block_barrier = 0;
        release(*block, State::at_block_barrier);
    }
    for (size_t i = 0; i < block->threads.size() && block->at_warp_barrier > 0; i++)
        if (block->threads[i].state == State::at_warp_barrier) try_warp_barrier(block->threads[i]);
    Progress progress = Progress::none;
    const size_t count = block->threads.size();
    const ptrdiff_t step = grid.task->is_reversed ? -1 : 1;
    Thread* const threads = block->threads.data();
    for (size_t turn = 0, at = step > 0 ? 0 : count - 1; turn < count; turn++, at += step) {
        Thread& each = threads[at];
        if (each.state != State::ready && each.state != State::looping) continue;
        // Threads that meet no barrier all use one stack, which stays in the cache.
        if (!each.fiber) each.fiber = new_fiber(each.stack_top = take_stack(), thread_main);
        if (at + 2 * step < count) __builtin_prefetch(threads[at + 2 * step].fiber);
        thread = &each;
        magma_emulator_thread_index = each.index;
        stack_bottom = reinterpret_cast<uintptr_t>(each.stack_top) - stack_bytes;
        passes_left = passes_per_turn;
        magma_emulator_switch_fiber(&scheduler, each.fiber);
        if (checks_races) settle_shared_write();
        if (grid.is_abandoned) return Progress::none;
        if (each.state == State::finished) release_stack(each);
        grid.passes_since_an_end += passes_per_turn - passes_left;
        progress = std::max(progress, each.state == State::looping ? Progress::only_loops : Progress::some);
    }
    if (grid.passes_since_an_end > most_passes_without_an_end)
        stop("%s makes no progress: its threads loop, and none of them ends", kernel_name().c_str());
    return progress;
}

// Runs a block until it ends or has to wait for another. Says whether any of its threads ran.
bool run_block(std::list<Block>::iterator chosen) {
    block = &*chosen;
    magma_emulator_block_index = block->index;
    const Progress first = take_turns();
    for (Progress last = first; last == Progress::some && block->unfinished;) last = take_turns();
    if (!block->unfinished)
        device().spare_blocks.splice(device().spare_blocks.begin(), device().resident_blocks, chosen);
    return first != Progress::none;
}

// Runs the resident blocks until at most `left` of them remain.
void run_until(size_t left) {
    std::list<Block>& resident = device().resident_blocks;
    while (resident.size() > left && !grid.is_abandoned) {
        if (grid.at_grid_barrier == grid.unfinished) {
            grid.at_grid_barrier = 0;
            for (Block& each : resident) release(each, State::at_grid_barrier);
        }
        bool any_ran = false;
        for (auto next = resident.begin(); next != resident.end() && !grid.is_abandoned;) any_ran |= run_block(next++);
        if (!any_ran && !grid.is_abandoned)
            stop("%s makes no progress: its threads wait at different barriers", kernel_name().c_str());
    }
}

void run_blocks(dim3 blocks, dim3 threads) {
    for (unsigned z = 0; z < blocks.z; z++)
        for (unsigned y = 0; y < blocks.y; y++)
            for (unsigned x = 0; x < blocks.x; x++) {
                run_until(grid.task->most_resident_blocks - 1);
                if (grid.is_abandoned) return;
                start_block({x, y, z}, threads);
                run_block(std::prev(device().resident_blocks.end()));
            }
    run_until(0);
}

// Runs as many of the launch's blocks and threads as are given.
bool run_part(const Task& task, dim3 blocks, dim3 threads) {
    const Launch& launch = task.launch;
    grid = {&task, {{"dynamic shared memory", line_bytes, launch.dynamic_shared_bytes}}, 0, 0, 0, 0, false};
    grid.unfinished = volume(blocks) * volume(threads);
    attempt++;
    magma_emulator_grid_size = {launch.grid.x, launch.grid.y, launch.grid.z};
    magma_emulator_block_size = {launch.block.x, launch.block.y, launch.block.z};
    magma_emulator_warp_size = gpu().lanes;
    static const bool wants_races = is_switched_on("MAGMA_CPU_RACES");
    checks_races = wants_races;
    forget_checked_ranges();
    is_in_kernel = true;
    run_blocks(blocks, threads);
    is_in_kernel = false;
    Device& all = device();
    for (Block& abandoned : all.resident_blocks)
        std::for_each(abandoned.threads.begin(), abandoned.threads.end(), release_stack);
    all.spare_blocks.splice(all.spare_blocks.begin(), all.resident_blocks);
    return !grid.is_abandoned;
}

void require_kernel(const char* feature) {
    if (!is_in_kernel) stop("%s outside a function of a kernel is not emulated", feature);
}

}  // namespace

long probe(const Task& task) {
    probed_bounds = 0;
    magma_emulator_is_probing = true;
    run_part(task, 1, 1);
    magma_emulator_is_probing = false;
    return probed_bounds;
}

void end_probe(long max_threads, long) {
    probed_bounds = max_threads;
    abandon();
}

bool run_grid(const Task& task) { return run_part(task, task.launch.grid, task.launch.block); }

std::string thread_name(const Thread& which) {
    const Index own = which.index, of_block = block->index;
    return text("thread (%u, %u, %u) of block (%u, %u, %u)", own.x, own.y, own.z, of_block.x, of_block.y, of_block.z);
}

std::string kernel_name() {
    std::string full = function_at(grid.task->launch.kernel);
    full.resize(std::min(full.size(), full.find('(', 1)));
    return full.empty() ? name() : full.substr(full.rfind("void ", 0) == 0 ? 5 : 0);
}

void* static_shared(SharedSlot& slot, size_t bytes, const char* variable) {
    if (slot.launch != attempt) {
        require_kernel("__shared__");
        const SharedVariable& last = grid.shared.back();
        // The variables start at different places in their lines, so that they do not compete for cache lines.
        slot = {attempt, ((last.offset + last.bytes) / line_bytes + 2) * line_bytes + grid.shared.size() % 16 * 256};
        grid.static_shared_bytes += bytes;
        if (grid.static_shared_bytes > grid.task->static_shared_limit) abandon();
        if (slot.offset + bytes + line_bytes > shared_space_bytes)
            not_emulated("a kernel with so many __shared__ variables");
        grid.shared.push_back({variable, slot.offset, bytes});
        for (Block& each : device().resident_blocks) memset(each.shared + slot.offset, unset_byte, bytes);
    }
    return block->shared + slot.offset;
}

void* dynamic_shared() {
    require_kernel("extern __shared__");
    return block->shared + line_bytes;
}

void fence() { block->is_fenced = true; }

void sync_warp(unsigned long long mask) {
    thread->warp_mask = mask;
    block->at_warp_barrier++;
    suspend(State::at_warp_barrier);
}

void sync_block() {
    block->at_block_barrier++;
    suspend(State::at_block_barrier);
}

void sync_grid() {
    if (!grid.task->launch.is_cooperative)
        stop("%s waits for its grid, and its launch was not cooperative", kernel_name().c_str());
    grid.at_grid_barrier++;
    suspend(State::at_grid_barrier);
}

void let_others_catch_up() { suspend(State::ready); }

void iterate() {
    if (is_in_kernel && --passes_left == 0) suspend(State::looping);
}

unsigned lane() { return (thread - block->threads.data()) & (lanes() - 1); }

unsigned long long shuffle(unsigned long long mask, unsigned long long value, unsigned source_lane) {
    thread->offered = value;
    sync_warp(mask);
    const size_t source = thread - block->threads.data() - lane() + source_lane % lanes();
    if (source < block->threads.size()) value = block->threads[source].offered;
    sync_warp(mask);  // No lane may offer its next value before all have read this one.
    return value;
}

}  // namespace emulator
