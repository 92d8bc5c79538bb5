// Device, pinned and managed memory. Device memory is protected, except while queued work uses it.
//
// Allocations are cut from slabs, with a gap after each, and an address is not given out again until its whole slab
// has been unused for a while. So a stray or stale pointer leads to no other allocation.
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <map>
#include <set>
#include <vector>

#include "kernel.h"

using namespace emulator;

// The build moves the variables of kernel files into these two sections.
extern "C" __attribute__((weak, visibility("hidden"))) char __start_magma_cpu_data[], __stop_magma_cpu_data[],
    __start_magma_cpu_bss[], __stop_magma_cpu_bss[];

namespace {

// The protection of device memory changes in units of this size.
constexpr size_t unit_bytes = 4 << 20;
constexpr size_t smallest_slab = 4 * unit_bytes;
// A larger slab would need too many mappings to be filled, so it holds zeros, and only one allocation.
constexpr size_t largest_filled_slab = size_t(32) << 30;
constexpr size_t largest_gap = 16 << 20;
constexpr size_t most_retired_bytes = size_t(1) << 30;

struct Slab {
    size_t bytes, used, live;
    bool is_protected;
};

struct Memory {
    // The fault handler takes it too, possibly on a thread that holds it.
    std::recursive_mutex mutex;
    std::map<uintptr_t, Allocation> allocations;
    std::map<uintptr_t, Slab> slabs;
    // The slabs that are being filled, for host and for device memory.
    uintptr_t current[2] = {};
    std::deque<uintptr_t> retired;
    size_t retired_bytes = 0;
    std::set<uintptr_t> open_units;
    unsigned long long count = 0;
    // More than the machine has would get the program killed instead of an error.
    const size_t host_bytes = sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE);
    const size_t usual_device_bytes = std::min(gpu().memory, host_bytes);
    size_t device_bytes = usual_device_bytes, device_bytes_used = 0;
};

using Lock = std::lock_guard<std::recursive_mutex>;

std::atomic<unsigned long long> allocated_bytes;
std::atomic<bool> blas_is_running;
struct sigaction earlier_handler;

// Never destroyed, since other static objects may free memory as they go.
Memory& memory() {
    static Memory* const only = new Memory;
    return *only;
}

void* pointer_to(uintptr_t address) { return reinterpret_cast<void*>(address); }
size_t round_up(size_t bytes, size_t multiple) { return (bytes + multiple - 1) / multiple * multiple; }
size_t whole_pages(size_t bytes) { return round_up(bytes, sysconf(_SC_PAGESIZE)); }

std::pair<const uintptr_t, Slab>* slab_at(uintptr_t address) {
    auto after = memory().slabs.upper_bound(address);
    if (after == memory().slabs.begin()) return nullptr;
    --after;
    return address - after->first < after->second.bytes ? &*after : nullptr;
}

void on_fault(int signal, siginfo_t* fault, void* context) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(fault->si_addr);
    if (fault->si_code == SEGV_ACCERR) {
        const Lock lock(memory().mutex);
        if (const auto* const slab = slab_at(address)) {
            if (is_in_kernel) return check_missed_access(address);
            if (blas_is_running && slab->second.is_protected) return open_device_memory({fault->si_addr, 1, 1, 1});
            stop("the host touches memory %s.%s", describe(address, 1).c_str(),
                 slab->second.is_protected ? " Only kernels and copies may use device memory." : "");
        }
    }
    if (earlier_handler.sa_flags & SA_SIGINFO) return earlier_handler.sa_sigaction(signal, fault, context);
    sigaction(signal, &earlier_handler, nullptr);
    raise(signal);
}

// Installs the handler for SIGSEGV, and restores the program's own handler when the library is unloaded.
struct FaultHandler {
    FaultHandler() {
        struct sigaction action = {};
        action.sa_sigaction = on_fault;
        action.sa_flags = SA_SIGINFO | SA_ONSTACK;
        sigaction(SIGSEGV, &action, &earlier_handler);
    }

    ~FaultHandler() {
        struct sigaction now = {};
        sigaction(SIGSEGV, nullptr, &now);
        if (now.sa_sigaction == on_fault) sigaction(SIGSEGV, &earlier_handler, nullptr);
    }
};

// Private mappings of this file are memory that is filled only where it is touched.
int unset_file() {
    const int file = syscall(SYS_memfd_create, "magma-emulator", 1 /* MFD_CLOEXEC */);
    const std::vector<char> part(64 << 10, char(unset_byte));
    for (size_t done = 0; done < unit_bytes; done += part.size())
        if (write(file, part.data(), part.size()) != ssize_t(part.size()))
            stop("cannot make the device's memory: %s", strerror(errno));
    return file;
}

uintptr_t new_slab(size_t bytes, bool is_protected) {
    static const FaultHandler handler;
    static const int file = unset_file();
    const int flags = MAP_PRIVATE | MAP_NORESERVE, protection = is_protected ? PROT_NONE : PROT_READ | PROT_WRITE;
    char* const start = static_cast<char*>(mmap(nullptr, bytes, PROT_NONE, flags | MAP_ANONYMOUS, -1, 0));
    if (start == MAP_FAILED) return 0;
    madvise(start, bytes, MADV_NOHUGEPAGE);
    const bool is_filled = bytes <= largest_filled_slab || !is_protected;
    for (size_t done = 0; done < bytes && is_filled; done += unit_bytes)
        if (mmap(start + done, unit_bytes, protection, flags | MAP_FIXED, file, 0) == MAP_FAILED) {
            munmap(start, bytes);
            return 0;
        }
    memory().slabs[reinterpret_cast<uintptr_t>(start)] = {bytes, whole_pages(1), 0, is_protected};
    return reinterpret_cast<uintptr_t>(start);
}

void retire_if_unused(uintptr_t start) {
    Memory& all = memory();
    const Slab& slab = all.slabs.at(start);
    if (slab.live > 0 || start == all.current[slab.is_protected]) return;
    while (all.retired_bytes > most_retired_bytes) {
        const uintptr_t oldest = all.retired.front();
        const size_t bytes = all.slabs.at(oldest).bytes;
        munmap(pointer_to(oldest), bytes);
        all.allocations.erase(all.allocations.lower_bound(oldest), all.allocations.lower_bound(oldest + bytes));
        all.open_units.erase(all.open_units.lower_bound(oldest), all.open_units.lower_bound(oldest + bytes));
        all.slabs.erase(oldest);
        all.retired.pop_front();
        all.retired_bytes -= bytes;
    }
    all.retired.push_back(start);
    all.retired_bytes += slab.bytes;
}

cudaError_t allocate(void** pointer, size_t bytes, Kind kind) {
    if (!pointer) return record(cudaErrorInvalidValue);
    *pointer = nullptr;
    if (bytes == 0) return cudaSuccess;
    Memory& all = memory();
    const Lock lock(all.mutex);
    const bool is_on_device = kind == Kind::device;
    if (bytes > (is_on_device ? all.device_bytes - all.device_bytes_used : all.host_bytes))
        return record(cudaErrorMemoryAllocation);
    const size_t needed = whole_pages(bytes) + whole_pages(std::min(bytes, largest_gap));
    uintptr_t start = all.current[is_on_device];
    if (!start || needed > all.slabs.at(start).bytes - all.slabs.at(start).used) {
        const size_t slab_bytes = round_up(whole_pages(1) + needed, smallest_slab);
        start = new_slab(slab_bytes, is_on_device);
        if (!start) return record(cudaErrorMemoryAllocation);
        const uintptr_t full = slab_bytes > largest_filled_slab ? 0 : std::exchange(all.current[is_on_device], start);
        if (full) retire_if_unused(full);
    }
    Slab& slab = all.slabs.at(start);
    const uintptr_t address = start + slab.used;
    slab.used += needed;
    slab.live++;
    all.allocations[address] = {address, bytes, kind, false, ++all.count};
    if (is_on_device) all.device_bytes_used += bytes;
    allocated_bytes += bytes;
    *pointer = pointer_to(address);
    return cudaSuccess;
}

cudaError_t deallocate(const char* call, void* pointer, bool is_pinned) {
    if (!pointer) return cudaSuccess;
    synchronize_device();
    Memory& all = memory();
    const Lock lock(all.mutex);
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
    const auto found = all.allocations.find(address);
    if (found != all.allocations.end() && found->second.is_freed)
        stop("%s is given memory %s", call, describe(address, 1).c_str());
    auto* const slab = slab_at(address);
    if (!slab || found == all.allocations.end() || (found->second.kind == Kind::pinned) != is_pinned)
        return record(cudaErrorInvalidValue);
    Allocation& freed = found->second;
    freed.is_freed = true;
    madvise(pointer, whole_pages(freed.bytes), MADV_DONTNEED);
    if (freed.kind == Kind::device)
        all.device_bytes_used -= freed.bytes;
    else
        mprotect(pointer, whole_pages(freed.bytes), PROT_NONE);
    slab->second.live--;
    retire_if_unused(slab->first);
    return cudaSuccess;
}

}  // namespace

Allocation emulator::allocation_at(uintptr_t address) {
    for (const auto& [first, end] : {std::pair(&*__start_magma_cpu_data, &*__stop_magma_cpu_data),
                                     std::pair(&*__start_magma_cpu_bss, &*__stop_magma_cpu_bss)}) {
        const Allocation variables = {reinterpret_cast<uintptr_t>(first), size_t(end - first), Kind::managed, false,
                                      ~0ull};
        if (variables.holds(address, 1)) return variables;
    }
    Memory& all = memory();
    const Lock lock(all.mutex);
    const auto after = all.allocations.upper_bound(address);
    const Allocation* const before = after == all.allocations.begin() ? nullptr : &std::prev(after)->second;
    if (before && before->holds(address, 1)) return *before;
    const auto* const slab = slab_at(address);
    if (!slab) return {};
    const bool has_before = before && before->start >= slab->first;
    const bool has_after = after != all.allocations.end() && after->first - slab->first < slab->second.bytes;
    if (!has_before) return has_after ? after->second : Allocation{};
    const intptr_t past_before = address - (before->start + before->bytes);
    return has_after && intptr_t(after->first - address) < past_before ? after->second : *before;
}

std::string emulator::describe(uintptr_t address, size_t bytes) {
    const Allocation near = allocation_at(address);
    if (near.number == 0)
        return text("at %p, which is %s", pointer_to(address),
                    address < 4096 ? "a null pointer" : "ordinary host memory or no memory at all");
    if (near.number == ~0ull) return text("at %p, in a __device__ variable", pointer_to(address));
    const char* const kind = near.kind == Kind::device ? "device" : near.kind == Kind::pinned ? "pinned" : "managed";
    const std::string name = text("%s allocation %llu (%zu bytes at %p)%s", kind, near.number, near.bytes,
                                  pointer_to(near.start), near.is_freed ? ", which has been freed" : "");
    if (address < near.start) return text("from %zu bytes before the start of %s", near.start - address, name.c_str());
    const size_t offset = address - near.start;
    if (offset + bytes <= near.bytes) return text("at offset %zu of %s", offset, name.c_str());
    return text("up to %zu bytes past the end of %s", offset + bytes - near.bytes, name.c_str());
}

void emulator::open_device_memory(Region region) {
    const Lock lock(memory().mutex);
    const auto* const slab = slab_at(region.address());
    if (!slab || !slab->second.is_protected) return;
    // The rows of a sparse region are opened one by one.
    if (region.pitch <= unit_bytes) region = {region.start, region.span(), 1, 0};
    for (size_t row = 0; row < region.rows; row++) {
        const uintptr_t first = region.address() + row * region.pitch, end = first + region.width;
        for (uintptr_t unit = first - (first - slab->first) % unit_bytes; unit < end; unit += unit_bytes)
            if (memory().open_units.insert(unit).second &&
                mprotect(pointer_to(unit), unit_bytes, PROT_READ | PROT_WRITE))
                stop("cannot reach the device's memory: %s", strerror(errno));
    }
}

void emulator::close_device_memory() {
    const Lock lock(memory().mutex);
    for (const uintptr_t unit : memory().open_units) mprotect(pointer_to(unit), unit_bytes, PROT_NONE);
    memory().open_units.clear();
}

void emulator::set_blas_is_running(bool is_running) { blas_is_running = is_running; }

unsigned long long magma_cpu_allocated_bytes(void) { return allocated_bytes; }

void magma_cpu_set_free_bytes(size_t bytes) {
    Memory& all = memory();
    const Lock lock(all.mutex);
    const size_t used = all.device_bytes_used;
    all.device_bytes = bytes > SIZE_MAX / 2 ? std::max(all.usual_device_bytes, used) : used + bytes;
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) { return allocate(pointer, bytes, Kind::device); }
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
    return allocate(pointer, bytes, Kind::managed);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) { return allocate(pointer, bytes, Kind::pinned); }
cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned) { return allocate(pointer, bytes, Kind::pinned); }
cudaError_t cudaFree(void* pointer) { return deallocate("cudaFree", pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return deallocate("cudaFreeHost", pointer, true); }

#ifdef __HIP_PLATFORM_AMD__
hipError_t hipHostMalloc(void** pointer, size_t bytes, unsigned) { return allocate(pointer, bytes, Kind::pinned); }
hipError_t hipHostFree(void* pointer) { return deallocate("hipHostFree", pointer, true); }
#endif

cudaError_t cudaHostRegister(void* pointer, size_t bytes, unsigned) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
    Memory& all = memory();
    const Lock lock(all.mutex);
    if (!pointer || !bytes || allocation_at(address).number) return record(cudaErrorInvalidValue);
    all.allocations[address] = {address, bytes, Kind::pinned, false, ++all.count};
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void* pointer) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
    synchronize_device();
    const Lock lock(memory().mutex);
    return !slab_at(address) && memory().allocations.erase(address) ? cudaSuccess : record(cudaErrorInvalidValue);
}

cudaError_t cudaHostGetDevicePointer(void** device, void* host, unsigned) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(host);
    const Allocation found = allocation_at(address);
    if (!device || !found.holds(address, 1) || found.kind != Kind::pinned) return record(cudaErrorInvalidValue);
    *device = host;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* unused, size_t* total) {
    Memory& all = memory();
    const Lock lock(all.mutex);
    *total = all.device_bytes;
    *unused = all.device_bytes - all.device_bytes_used;
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
    const uintptr_t address = reinterpret_cast<uintptr_t>(pointer);
    const Allocation found = allocation_at(address);
    *attributes = {};
    if (!found.holds(address, 1)) return cudaSuccess;
    attributes->type = found.kind == Kind::device   ? cudaMemoryTypeDevice
                       : found.kind == Kind::pinned ? cudaMemoryTypeHost
                                                    : cudaMemoryTypeManaged;
    attributes->devicePointer = const_cast<void*>(pointer);
    if (found.kind != Kind::device) attributes->hostPointer = attributes->devicePointer;
    return cudaSuccess;
}
