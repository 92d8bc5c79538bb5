// Checks each access that a kernel makes to memory.
//
// Kernel files are compiled with -fsanitize=thread, so the compiler calls a hook before each access. The build renames
// those calls to the functions here, and the sanitizer's own library is never linked.
#include <link.h>

#include <algorithm>
#include <cstring>

#include "kernel.h"

using namespace emulator;

namespace {

// The part of one line of addresses that the running kernel is known to be allowed.
struct Range {
    uintptr_t first, end;

    bool holds(uintptr_t address, size_t bytes) const { return address >= first && address + bytes <= end; }
};

constexpr size_t stretch_bytes = 4 << 20;
constexpr size_t range_count = 4096;
Range allowed[range_count];
// The same for lines whose accesses go into the kernel's footprint.
struct {
    Range range;
    Line* line;
} recorded[range_count];
bool is_used[range_count];
unsigned short used[range_count];
size_t used_count;
// A kernel that strides through a large matrix meets a new line at each access. These longer ranges serve it.
Range recent[4];
size_t recent_count;

size_t slot_of(uintptr_t address) { return address / line_bytes % range_count; }

void remember(uintptr_t address, Range whole, Line* line) {
    const size_t slot = slot_of(address);
    const uintptr_t start = address - address % line_bytes;
    const Range range = {std::max(whole.first, start), std::min(whole.end, start + line_bytes)};
    if (line)
        recorded[slot] = {range, line};
    else
        allowed[slot] = range;
    if (!std::exchange(is_used[slot], true)) used[used_count++] = slot;
}

// The constants of the file that holds the kernels, such as tables and strings.
const std::vector<Range>& constants() {
    static const std::vector<Range>* const all = [] {
        const auto visit = [](dl_phdr_info* loaded, size_t, void* found) {
            auto& ranges = *static_cast<std::vector<Range>*>(found);
            ranges.clear();
            for (const Elf64_Phdr* part = loaded->dlpi_phdr; part < loaded->dlpi_phdr + loaded->dlpi_phnum; part++)
                if (part->p_type == PT_GNU_RELRO || (part->p_type == PT_LOAD && !(part->p_flags & PF_W)))
                    ranges.push_back(
                        {loaded->dlpi_addr + part->p_vaddr, loaded->dlpi_addr + part->p_vaddr + part->p_memsz});
            const auto holds_this_code = [](Range range) {
                return range.holds(reinterpret_cast<uintptr_t>(&slot_of), 1);
            };
            return int(std::any_of(ranges.begin(), ranges.end(), holds_this_code));
        };
        auto* const found = new std::vector<Range>;
        dl_iterate_phdr(visit, found);
        // Some compilers report these too.
        for (const Index* each : {&threadIdx, &blockIdx, &blockDim, &gridDim})
            found->push_back({reinterpret_cast<uintptr_t>(each), reinterpret_cast<uintptr_t>(each + 1)});
        found->push_back(
            {reinterpret_cast<uintptr_t>(&lanes_per_warp), reinterpret_cast<uintptr_t>(&lanes_per_warp + 1)});
        found->push_back({reinterpret_cast<uintptr_t>(&is_probing), reinterpret_cast<uintptr_t>(&is_probing + 1)});
        return found;
    }();
    return *all;
}

[[noreturn]] void report(Access access, size_t bytes, const std::string& place) {
    stop("kernel %s, %s, %s %zu bytes %s", kernel_name().c_str(), thread_name(*thread).c_str(),
         access == Access::read ? "reads" : "writes", bytes, place.c_str());
}

void check_shared(uintptr_t address, size_t bytes, Access access, bool is_atomic) {
    const uintptr_t base = reinterpret_cast<uintptr_t>(block->shared);
    const size_t offset = address - base;
    const auto distance = [offset](const SharedVariable& each) {
        if (each.bytes == 0 && grid.shared.size() > 1) return SIZE_MAX;
        return offset < each.offset ? each.offset - offset : offset - std::min(offset, each.offset + each.bytes);
    };
    const auto is_nearer = [&](const SharedVariable& a, const SharedVariable& b) { return distance(a) < distance(b); };
    const SharedVariable& near = *std::min_element(grid.shared.begin(), grid.shared.end(), is_nearer);
    const Range range = {base + near.offset, base + near.offset + near.bytes};
    if (!range.holds(address, bytes)) {
        const std::string name = &near == grid.shared.data() ? near.name : text("the shared variable `%s`", near.name);
        report(access, bytes,
               text("at offset %td of %s, which has %zu bytes", ptrdiff_t(offset - near.offset), name.c_str(),
                    near.bytes));
    }
    if (!checks_races) return remember(address, range, nullptr);
    if (!is_atomic) note_shared_access(near, offset, bytes, access);
}

__attribute__((noinline)) void check_fully(uintptr_t address, size_t bytes, size_t alignment, Access access,
                                           bool is_atomic = false) {
    if (!is_in_kernel || bytes == 0 || address - stack_bottom < stack_bytes) return;
    if (address % alignment != 0) report(access, bytes, text("at an address that is not a multiple of %zu", alignment));
    for (const Range& each : recent)
        if (each.holds(address, bytes)) return remember(address, each, nullptr);
    const auto& known = recorded[slot_of(address)];
    // Like reads, atomic operations race only with plain writes.
    const Access noted = is_atomic ? Access::read : access;
    if (known.range.holds(address, bytes)) return mark(*known.line, address % line_bytes, bytes, noted);
    // Newer compilers report the copying of a struct that is an argument of the kernel.
    const uintptr_t arguments = reinterpret_cast<uintptr_t>(grid.task->closure);
    if (Range{arguments, arguments + grid.task->closure_bytes}.holds(address, bytes)) return;
    const bool is_shared = address - reinterpret_cast<uintptr_t>(block->shared) < shared_space_bytes;
    const Allocation found = is_shared ? Allocation{} : allocation_at(address);
    if (!is_shared && found.number == 0 && access == Access::read)
        for (const Range& each : constants())
            if (each.holds(address, bytes)) return remember(address, each, nullptr);
    // A macro hid this kernel's first statement from the translation.
    if (is_probing) end_probe(0);
    if (is_shared) return check_shared(address, bytes, access, is_atomic);
    if (!found.holds(address, bytes)) report(access, bytes, describe(address, bytes));
    const uintptr_t start = address - address % stretch_bytes;
    const Range range = {std::max(found.start, start),
                         std::min(found.start + found.bytes, std::max(start + stretch_bytes, address + bytes))};
    open_device_memory({reinterpret_cast<const void*>(range.first), range.end - range.first, 1, 0});
    Line* const line = footprint_line(address);
    if (line) add_to_footprint(address, bytes, noted);
    if (!line) recent[recent_count++ % std::size(recent)] = range;
    remember(address, range, line);
}

inline void check(const volatile void* pointer, size_t bytes, size_t alignment, Access access) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
    if (__builtin_expect(allowed[slot_of(address)].holds(address, bytes) && address % alignment == 0, true)) return;
    if (address - stack_bottom >= stack_bytes) check_fully(address, bytes, alignment, access);
}

}  // namespace

void emulator::forget_checked_ranges() {
    std::fill(std::begin(recent), std::end(recent), Range{});
    for (; used_count > 0; used_count--) {
        const size_t slot = used[used_count - 1];
        allowed[slot] = recorded[slot].range = {};
        is_used[slot] = false;
    }
}

void emulator::check_missed_access(uintptr_t address) {
    recorded[slot_of(address)].range = {};
    check_fully(address, 1, 1, Access::read);
}

void emulator::check_atomic(const volatile void* pointer, size_t bytes) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
    if (address % bytes != 0 || !allowed[slot_of(address)].holds(address, bytes))
        check_fully(address, bytes, bytes, Access::write, true);
}

#pragma GCC visibility push(hidden)
extern "C" {

#define HOOK(name) magma_emulator_hook_##name
#define PLAIN(bytes, alignment)                                                       \
    void HOOK(read##bytes)(void* at) { check(at, bytes, alignment, Access::read); }   \
    void HOOK(write##bytes)(void* at) { check(at, bytes, alignment, Access::write); } \
    void HOOK(unaligned_read##bytes)(void* at) { check(at, bytes, 1, Access::read); } \
    void HOOK(unaligned_write##bytes)(void* at) { check(at, bytes, 1, Access::write); }
// clang-format off
PLAIN(1, 1) PLAIN(2, 2) PLAIN(4, 4) PLAIN(8, 8) PLAIN(16, 8)

void HOOK(read_range)(void* at, size_t bytes) { check(at, bytes, 1, Access::read); }
// clang-format on
void HOOK(write_range)(void* at, size_t bytes) { check(at, bytes, 1, Access::write); }
void HOOK(vptr_update)(void* at, void*) { check(at, sizeof at, 1, Access::write); }
void HOOK(vptr_read)(void* at) { check(at, sizeof at, 1, Access::read); }

void* HOOK(memmove)(void* to, const void* from, size_t bytes) {
    check(from, bytes, 1, Access::read);
    check(to, bytes, 1, Access::write);
    return memmove(to, from, bytes);
}

void* HOOK(memcpy)(void* to, const void* from, size_t bytes) { return HOOK(memmove)(to, from, bytes); }

void* HOOK(memset)(void* to, int value, size_t bytes) {
    check(to, bytes, 1, Access::write);
    return memset(to, value, bytes);
}

// objcopy cannot give two symbols one name, so the C library's functions get names of their own.
void* HOOK(c_memmove)(void* to, const void* from, size_t bytes) { return HOOK(memmove)(to, from, bytes); }
void* HOOK(c_memcpy)(void* to, const void* from, size_t bytes) { return HOOK(memmove)(to, from, bytes); }
void* HOOK(c_memset)(void* to, int value, size_t bytes) { return HOOK(memset)(to, value, bytes); }

void HOOK(init)() {}
void HOOK(func_entry)(void*) {}
void HOOK(func_exit)() {}

// The sanitizer also takes over C++'s own atomic operations, which the host code of a kernel file may use.
#define UPDATE(bits, name, builtin)                                                         \
    uint##bits##_t HOOK(atomic##bits##_##name)(uint##bits##_t * at, uint##bits##_t value) { \
        check_atomic(at, sizeof *at);                                                       \
        return builtin(at, value, __ATOMIC_SEQ_CST);                                        \
    }
#define ATOMIC(bits, T)                                                                                     \
    T HOOK(atomic##bits##_load)(T * at) {                                                                   \
        check_atomic(at, sizeof *at);                                                                       \
        return __atomic_load_n(at, __ATOMIC_SEQ_CST);                                                       \
    }                                                                                                       \
    int HOOK(atomic##bits##_compare_exchange_strong)(T * at, T * expected, T value) {                       \
        check_atomic(at, sizeof *at);                                                                       \
        return __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST); \
    }                                                                                                       \
    int HOOK(atomic##bits##_compare_exchange_weak)(T * at, T * expected, T value) {                         \
        return HOOK(atomic##bits##_compare_exchange_strong)(at, expected, value);                           \
    }                                                                                                       \
    T HOOK(atomic##bits##_compare_exchange_val)(T * at, T expected, T value) {                              \
        HOOK(atomic##bits##_compare_exchange_strong)(at, &expected, value);                                 \
        return expected;                                                                                    \
    }                                                                                                       \
    UPDATE(bits, store, __atomic_exchange_n)                                                                \
    UPDATE(bits, exchange, __atomic_exchange_n)                                                             \
    UPDATE(bits, fetch_add, __atomic_fetch_add)                                                             \
    UPDATE(bits, fetch_sub, __atomic_fetch_sub)                                                             \
    UPDATE(bits, fetch_and, __atomic_fetch_and)                                                             \
    UPDATE(bits, fetch_or, __atomic_fetch_or)                                                               \
    UPDATE(bits, fetch_xor, __atomic_fetch_xor)
// clang-format off
ATOMIC(8, uint8_t) ATOMIC(16, uint16_t) ATOMIC(32, uint32_t) ATOMIC(64, uint64_t)

void HOOK(atomic_thread_fence)(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
// clang-format on
void HOOK(atomic_signal_fence)(int) {}
}
#pragma GCC visibility pop
