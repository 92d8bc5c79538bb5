// Refuses the launches that the posed GPU would, and queues the others.
#include <algorithm>
#include <atomic>
#include <map>

#include "kernel.h"

// These are in the generated file that checks launches on every back end.
extern "C" int magma_build_is_starved(void);
extern "C" void magma_build_refused(const char* kernel, bool is_tried, int code, const char* cause, dim3 grid,
                                    dim3 block, size_t shared_bytes);

namespace emulator {

namespace {

struct Kernel {
    bool is_probed, has_run, has_opted_in;
    size_t dynamic_shared_limit;
    Resources resources;
};

// Never destroyed, since other static objects may launch kernels as they go.
Kernel& kernel_at(const void* address) {
    static auto* const all = new std::map<const void*, Kernel>;
    return (*all)[address];
}

std::atomic<unsigned long long> launches;
thread_local bool is_reversed;

size_t divide_up(size_t count, size_t by) { return (count + by - 1) / by; }

bool has_valid_shape(const Launch& launch) {
    const auto fits = [](dim3 size, dim3 most) {
        return volume(size) > 0 && size.x <= most.x && size.y <= most.y && size.z <= most.z;
    };
    // HIP counts the threads along each dimension in 32 bits.
    const bool is_countable = !is_amd || size_t(launch.grid.x) * launch.block.x <= UINT32_MAX;
    return fits(launch.grid, {0x7fffffff, 65535, 65535}) && fits(launch.block, {1024, 1024, is_amd ? 1024u : 64u}) &&
           volume(launch.block) <= max_threads_per_block && is_countable;
}

// An NVIDIA multiprocessor has four register files, and gives each warp a multiple of 256 registers from one of them.
size_t warps_that_registers_allow(int per_thread) {
    if (per_thread == 0 || is_amd) return SIZE_MAX;
    return 4 * (registers_per_multiprocessor / 4 / (divide_up(per_thread * gpu().lanes, 256) * 256));
}

size_t most_resident_blocks(const Launch& launch, const Resources& resources) {
    const Gpu& posed = gpu();
    const size_t warps = divide_up(volume(launch.block), posed.lanes);
    const size_t most_warps = posed.threads_per_multiprocessor / posed.lanes;
    const size_t by_warps = std::min(most_warps, warps_that_registers_allow(resources.registers)) / warps;
    const size_t reserved = is_amd ? 0 : posed.shared_per_multiprocessor - posed.opt_in_shared_limit;
    const size_t shared = launch.dynamic_shared_bytes + resources.static_shared_bytes + reserved;
    const size_t by_shared = posed.shared_per_multiprocessor / std::max<size_t>(shared, 1);
    return posed.multiprocessors * std::min({size_t(posed.blocks_per_multiprocessor), by_warps, by_shared});
}

cudaError_t queue_or_refuse(const Launch& launch, void (*thread)(void*), const void* closure, size_t closure_bytes) {
    if (is_in_kernel) not_emulated("a launch from within a kernel");
    const std::lock_guard<std::recursive_mutex> lock(queue_mutex());
    if (!has_valid_shape(launch)) return cudaErrorInvalidConfiguration;
    Kernel& kernel = kernel_at(launch.kernel);
    const size_t dynamic = launch.dynamic_shared_bytes;
    if (dynamic > (kernel.has_opted_in ? kernel.dynamic_shared_limit : gpu().shared_limit))
        return cudaErrorInvalidValue;
    const size_t room = (kernel.has_opted_in ? gpu().opt_in_shared_limit : gpu().shared_limit) - dynamic;

    std::vector<char> arguments(static_cast<const char*>(closure), static_cast<const char*>(closure) + closure_bytes);
    Task task = {launch, thread, arguments.data(), closure_bytes, 1, std::min(room, gpu().shared_limit), is_reversed};
    if (!kernel.is_probed) {
        const Resources* const real = real_resources(launch.kernel);
        kernel.resources = real ? *real : Resources{0, int(probe(task)), 0};
        kernel.has_run = real != nullptr;
        kernel.is_probed = true;
    }
    const Resources& needs = kernel.resources;
    if (needs.max_threads && volume(launch.block) > size_t(needs.max_threads))
        return is_amd ? cudaErrorLaunchFailure : cudaErrorInvalidValue;
    if (needs.static_shared_bytes > room) return cudaErrorInvalidValue;
    task.most_resident_blocks = most_resident_blocks(launch, needs);
    if (task.most_resident_blocks == 0) return cudaErrorLaunchOutOfResources;
    if (launch.is_cooperative && volume(launch.grid) > task.most_resident_blocks)
        return cudaErrorCooperativeLaunchTooLarge;

    // A kernel's static shared memory is known only once it has run. Where that decides, the launch waits for it.
    const size_t most_static = std::min(launch.most_static_shared_bytes, gpu().shared_limit);
    bool fits = true;
    bool* const verdict = !kernel.has_run && most_static > room ? &fits : nullptr;
    submit(launch.stream, launch.name, [task, verdict, arguments = std::move(arguments)]() mutable {
        task.closure = arguments.data();
        const bool has_ended = run_grid(task);
        Kernel& known = kernel_at(task.launch.kernel);
        known.has_run |= has_ended;
        known.resources.static_shared_bytes = std::max(known.resources.static_shared_bytes, grid.static_shared_bytes);
        if (verdict)
            *verdict = has_ended;
        else if (!has_ended)
            stop("%s has more static shared memory than the %zu bytes that %s has left for it", task.launch.name,
                 task.static_shared_limit, gpu().name);
    });
    if (verdict) synchronize(launch.stream);
    launches += fits;
    return fits ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace

cudaError_t launch_grid(const Launch& launch, void (*thread)(void*), const void* closure, size_t closure_bytes) {
    if (magma_build_is_starved()) return cudaSuccess;
    const cudaError_t code = queue_or_refuse(launch, thread, closure, closure_bytes);
    if (code == cudaSuccess) return code;
    (void)record(code);
    magma_build_refused(launch.name, launch.is_tried, code, cudaGetErrorString(code), launch.grid, launch.block,
                        launch.dynamic_shared_bytes);
    return code;
}

}  // namespace emulator

unsigned long long magma_cpu_launch_count(void) { return emulator::launches; }

void magma_cpu_reverse_threads(bool reversed) { emulator::is_reversed = reversed; }

cudaError_t cudaFuncSetAttribute(const void* address, cudaFuncAttribute attribute, int value) {
    using namespace emulator;
    if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
        not_emulated("this attribute of cudaFuncSetAttribute");
    const std::lock_guard<std::recursive_mutex> lock(queue_mutex());
    Kernel& kernel = kernel_at(address);
    if (value < 0 || value + kernel.resources.static_shared_bytes > gpu().opt_in_shared_limit)
        return record(cudaErrorInvalidValue);
    kernel.has_opted_in = true;
    kernel.dynamic_shared_limit = value;
    return cudaSuccess;
}
