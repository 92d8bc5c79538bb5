// Finds races on shared memory: two threads of a block use the same place, one of them changes it, and no barrier lies
// between. It does not matter which of them had its turn first.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernel.h"

namespace emulator {

bool checks_races;

namespace {

struct Visit {
    unsigned long long phase;
    unsigned thread, warp_barriers;
};

// What happened at one byte. An access of four bytes or more is noted at every fourth.
struct Cell {
    Visit writer;
    // The last reader, and an earlier reader that is as far from it as possible.
    Visit readers[2];
};

// A hook runs before its write. A write that changes nothing is harmless, so it is judged once it has been made.
struct Write {
    SharedVariable variable;
    size_t offset, bytes;
    char before[16];
} unsettled;

unsigned long long phases;

Cell& cell_at(size_t offset) {
    static Cell* const cells = static_cast<Cell*>(calloc(shared_space_bytes, sizeof(Cell)));
    if (!cells) stop("there is no memory for the check of races");
    return cells[offset % 4 * (shared_space_bytes / 4) + offset / 4];
}

unsigned lanes() { return gpu().lanes; }
unsigned own_position() { return thread - block->threads.data(); }
unsigned known(unsigned by, unsigned of) {
    return block->known.empty() ? 0 : block->known[by * lanes() + of % lanes()];
}
Visit own_visit() { return {block->phase, own_position(), known(own_position(), own_position())}; }

bool is_unordered(const Visit& earlier) {
    const unsigned own = own_position();
    if (earlier.phase != block->phase || earlier.thread == own) return false;
    if (earlier.thread / lanes() != own / lanes()) return true;
    // A wavefront runs in step. A warp has not had to since Volta.
    return !is_amd && known(own, earlier.thread) <= earlier.warp_barriers;
}

void require_ordered(const SharedVariable& variable, size_t offset, const Visit& other, const char* other_verb,
                     const char* own_verb) {
    // Atomics and fences can order threads too, in ways that are not followed.
    if (!is_unordered(other) || block->is_fenced) return;
    const Index index = block->threads[other.thread].index;
    stop(
        "kernel %s has a race on shared memory: %s %s offset %zu of `%s`, which thread (%u, %u, %u) %s, with no "
        "barrier between them",
        kernel_name().c_str(), thread_name(*thread).c_str(), own_verb, offset - variable.offset, variable.name, index.x,
        index.y, index.z, other_verb);
}

}  // namespace

void settle_shared_write() {
    const size_t bytes = std::exchange(unsettled.bytes, 0);
    const bool is_change =
        bytes > sizeof unsettled.before || memcmp(unsettled.before, block->shared + unsettled.offset, bytes);
    for (size_t offset = unsettled.offset; offset < unsettled.offset + bytes; offset += 4) {
        Cell& cell = cell_at(offset);
        if (is_change) {
            require_ordered(unsettled.variable, offset, cell.writer, "writes", "writes");
            for (const Visit& reader : cell.readers)
                require_ordered(unsettled.variable, offset, reader, "reads", "writes");
        }
        // Threads that all write one value may each read it back.
        if (is_change || is_unordered(cell.writer)) cell.writer = own_visit();
    }
}

void note_shared_access(const SharedVariable& variable, size_t offset, size_t bytes, Access access) {
    if (access == Access::write) {
        settle_shared_write();
        unsettled = {variable, offset, bytes, {}};
        memcpy(unsettled.before, block->shared + offset, std::min(bytes, sizeof unsettled.before));
        return;
    }
    if (offset - unsettled.offset < unsettled.bytes) settle_shared_write();
    const Visit own = own_visit();
    for (const size_t end = offset + bytes; offset < end; offset += 4) {
        Cell& cell = cell_at(offset);
        require_ordered(variable, offset, cell.writer, "writes", "reads");
        auto& [last, other] = cell.readers;
        const bool other_is_far = other.phase == own.phase && other.thread / lanes() != own.thread / lanes();
        if (last.thread != own.thread && !other_is_far) other = last;
        last = own;
    }
}

void start_phase(Block& which) {
    which.phase = ++phases;
    which.is_fenced = false;
}

void note_warp_barrier(size_t first, unsigned long long arrived) {
    block->known.resize(block->threads.size() * lanes());
    unsigned joined[64] = {};
    for (unsigned lane = 0; lane < lanes(); lane++) {
        if (!(arrived >> lane & 1)) continue;
        unsigned* const own = &block->known[(first + lane) * lanes()];
        own[lane]++;
        for (unsigned other = 0; other < lanes(); other++) joined[other] = std::max(joined[other], own[other]);
    }
    for (unsigned lane = 0; lane < lanes(); lane++)
        if (arrived >> lane & 1) std::copy(joined, joined + lanes(), &block->known[(first + lane) * lanes()]);
}

}  // namespace emulator
