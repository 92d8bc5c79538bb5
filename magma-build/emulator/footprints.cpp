// Finds races between streams. Work that another stream's is not ordered with records which bytes it reads and writes.
//
// Work runs only when the host waits for it, so it can race only with what was queued by then. Most work therefore
// records nothing.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "internal.h"

namespace emulator {

namespace {

// Past these limits the oldest footprints are forgotten, and a very large one is cut short. A line takes a kilobyte.
constexpr size_t most_lines = 256 * 1024, most_footprints = 1024;

struct Footprint {
    Ticket ticket;
    unsigned long long queued_by_its_end;
    std::unordered_map<uintptr_t, Line> lines;
};

struct Footprints {
    Footprint running;
    bool is_recording, is_kept;
    std::function<bool(Ticket, unsigned long long)> is_after;
    std::deque<Footprint> kept;
    size_t kept_lines;
    // For each line, the kept footprints that touch it and those that write to it, oldest first.
    std::unordered_map<uintptr_t, std::deque<const Footprint*>> by_line[2];
};

Footprints& footprints() {
    static Footprints* const only = new Footprints();
    return *only;
}

bool writes(const Line& line) {
    return std::any_of(std::begin(line.bits[1]), std::end(line.bits[1]), [](uint64_t word) { return word != 0; });
}

std::string stream_name(Ticket ticket) {
    return ticket.stream ? text("stream %llu", ticket.stream) : "the default stream";
}

void compare(uintptr_t start, const Line& own, const Footprint& earlier) {
    const Line& other = earlier.lines.at(start);
    for (size_t word = 0; word < line_bytes / 64; word++) {
        const uint64_t own_writes = own.bits[1][word], other_writes = other.bits[1][word];
        const uint64_t both = (own_writes & (other.bits[0][word] | other_writes)) | (own.bits[0][word] & other_writes);
        if (!both) continue;
        const int bit = __builtin_ctzll(both);
        const Ticket later = footprints().running.ticket;
        stop(
            "two streams race: %s on %s %s and %s on %s %s the memory %s. Order them with an event, or synchronise "
            "between them.",
            earlier.ticket.name, stream_name(earlier.ticket).c_str(), other_writes >> bit & 1 ? "writes" : "reads",
            later.name, stream_name(later).c_str(), own_writes >> bit & 1 ? "writes" : "reads",
            describe(start + word * 64 + bit, 1).c_str());
    }
}

}  // namespace

void begin_footprint(const Ticket& ticket, std::function<bool(Ticket, unsigned long long)> is_after, bool is_kept) {
    Footprints& all = footprints();
    all.running.ticket = ticket;
    all.is_after = std::move(is_after);
    all.is_kept = is_kept;
    all.is_recording = is_kept || !all.kept.empty();
}

void end_footprint(unsigned long long queued) {
    Footprints& all = footprints();
    all.is_recording = false;
    if (all.running.lines.empty()) return;
    for (const auto& [start, line] : all.running.lines) {
        const auto& rivals = all.by_line[!writes(line)];
        const auto found = rivals.find(start);
        if (found == rivals.end()) continue;
        for (const Footprint* earlier : found->second)
            if (!all.is_after(earlier->ticket, earlier->queued_by_its_end)) compare(start, line, *earlier);
    }
    if (all.is_kept) {
        all.running.queued_by_its_end = queued;
        const Footprint& kept = all.kept.emplace_back(std::move(all.running));
        all.kept_lines += kept.lines.size();
        for (const auto& [start, line] : kept.lines)
            for (int list = 0; list < (writes(line) ? 2 : 1); list++) all.by_line[list][start].push_back(&kept);
    }
    all.running.lines = {};
}

void forget_footprints(unsigned long long oldest_queued) {
    Footprints& all = footprints();
    for (; !all.kept.empty(); all.kept.pop_front()) {
        const bool is_full = all.kept_lines > most_lines || all.kept.size() > most_footprints;
        if (!is_full && all.kept.front().queued_by_its_end >= oldest_queued) return;
        all.kept_lines -= all.kept.front().lines.size();
        for (const auto& [start, line] : all.kept.front().lines)
            for (int list = 0; list < (writes(line) ? 2 : 1); list++) {
                const auto found = all.by_line[list].find(start);
                found->second.pop_front();
                if (found->second.empty()) all.by_line[list].erase(found);
            }
    }
}

Line* footprint_line(uintptr_t address) {
    Footprints& all = footprints();
    all.is_recording &= all.running.lines.size() < most_lines;
    return all.is_recording ? &all.running.lines[address - address % line_bytes] : nullptr;
}

void mark(Line& line, size_t offset, size_t bytes, Access access) {
    for (const size_t end = offset + bytes; offset < end;) {
        const size_t count = std::min(end - offset, 64 - offset % 64);
        line.bits[int(access)][offset / 64] |= ~0ull >> (64 - count) << offset % 64;
        offset += count;
    }
}

void add_to_footprint(uintptr_t address, size_t bytes, Access access) {
    for (const uintptr_t end = address + bytes; address < end;) {
        Line* const line = footprint_line(address);
        if (!line) return;
        const size_t count = std::min(end - address, line_bytes - address % line_bytes);
        mark(*line, address % line_bytes, count, access);
        address += count;
    }
}

void require_reachable(const char* call, const char* what, const Region& region) {
    if (region.span() > 0 && !allocation_at(region.address()).holds(region.address(), region.span()))
        stop("%s uses its %s %s", call, what, describe(region.address(), region.span()).c_str());
}

void use(Region region, Access access) {
    if (region.span() == 0) return;
    open_device_memory(region);
    if (region.width == region.pitch) return add_to_footprint(region.address(), region.span(), access);
    for (size_t row = 0; row < region.rows && footprints().is_recording; row++)
        add_to_footprint(region.address() + row * region.pitch, region.width, access);
}

}  // namespace emulator
