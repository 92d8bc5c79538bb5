// The runtime's errors, and its description of the one device.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "api.h"
#include "internal.h"

using namespace emulator;

namespace {

thread_local cudaError_t last_error = cudaSuccess;

template <class T, class Value>
cudaError_t answer(T* out, Value value) {
    if (!out) return record(cudaErrorInvalidValue);
    *out = value;
    return cudaSuccess;
}

cudaError_t check_device(int device) { return device == 0 ? cudaSuccess : record(cudaErrorInvalidDevice); }

#ifdef __HIP_PLATFORM_AMD__
constexpr int runtime_version = HIP_VERSION;
#else
constexpr int runtime_version = CUDART_VERSION;
#endif

}  // namespace

cudaError_t emulator::record(cudaError_t error) { return last_error = error; }

std::string emulator::text(const char* format, ...) {
    char buffer[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    return buffer;
}

void emulator::stop(const char* format, ...) {
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    fputs("MAGMA's CPU emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

void emulator::not_emulated(const char* what) { stop("%s is not emulated; run this on a GPU", what); }

// Errors

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

const char* cudaGetErrorString(cudaError_t error) {
    return error == cudaErrorLaunchOutOfResources ? "too many resources requested for launch" : cudaGetErrorName(error);
}

const char* cudaGetErrorName(cudaError_t error) {
    switch (error) {
        case cudaSuccess: return "cudaSuccess";
        case cudaErrorInvalidValue: return "cudaErrorInvalidValue";
        case cudaErrorMemoryAllocation: return "cudaErrorMemoryAllocation";
        case cudaErrorInvalidConfiguration: return "cudaErrorInvalidConfiguration";
        case cudaErrorInvalidPitchValue: return "cudaErrorInvalidPitchValue";
        case cudaErrorInvalidDevice: return "cudaErrorInvalidDevice";
        case cudaErrorLaunchFailure: return "cudaErrorLaunchFailure";
        case cudaErrorLaunchOutOfResources: return "cudaErrorLaunchOutOfResources";
        case cudaErrorCooperativeLaunchTooLarge: return "cudaErrorCooperativeLaunchTooLarge";
        default: return "an error that the emulator never returns";
    }
}

// The device

cudaError_t cudaDriverGetVersion(int* version) { return answer(version, runtime_version); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, runtime_version); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return check_device(device); }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }  // It is only a hint on a GPU too.
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return record(cudaErrorInvalidDevice); }

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
    return device == 0 && peer == 0 ? answer(can, 0) : record(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    const Gpu& posed = gpu();
    *properties = {};
    snprintf(properties->name, sizeof properties->name, "CPU emulator (no GPU) as %s", posed.name);
    size_t unused;
    (void)cudaMemGetInfo(&unused, &properties->totalGlobalMem);
    properties->major = posed.major;
    properties->minor = posed.minor;
    properties->multiProcessorCount = posed.multiprocessors;
    properties->warpSize = posed.lanes;
    properties->maxThreadsPerBlock = max_threads_per_block;
    properties->maxThreadsPerMultiProcessor = posed.threads_per_multiprocessor;
    properties->sharedMemPerBlock = posed.shared_limit;
    properties->sharedMemPerBlockOptin = posed.opt_in_shared_limit;
    properties->sharedMemPerMultiprocessor = posed.shared_per_multiprocessor;
    properties->unifiedAddressing = properties->managedMemory = properties->concurrentManagedAccess = 1;
    properties->canMapHostMemory = properties->cooperativeLaunch = 1;
#ifdef __HIP_PLATFORM_AMD__
    properties->maxSharedMemoryPerMultiProcessor = posed.shared_per_multiprocessor;
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s", posed.arch);
#endif
    return check_device(device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    if (device != 0) return check_device(device);
    switch (attribute) {
        case cudaDevAttrComputeCapabilityMajor: return answer(value, gpu().major);
        case cudaDevAttrComputeCapabilityMinor: return answer(value, gpu().minor);
        case cudaDevAttrMultiProcessorCount: return answer(value, gpu().multiprocessors);
        case cudaDevAttrWarpSize: return answer(value, gpu().lanes);
        case cudaDevAttrMaxThreadsPerBlock: return answer(value, max_threads_per_block);
        case cudaDevAttrMaxSharedMemoryPerBlock: return answer(value, gpu().shared_limit);
        case cudaDevAttrMaxSharedMemoryPerBlockOptin: return answer(value, gpu().opt_in_shared_limit);
        case cudaDevAttrClockRate: return answer(value, 0);
        default: stop("attribute %d of cudaDeviceGetAttribute is not emulated; run this on a GPU", attribute);
    }
}

// Every MAGMA queue owns a handle of the sparse library, though the dense routines never compute with it.

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
    *handle = reinterpret_cast<cusparseHandle_t>(new char);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
    delete reinterpret_cast<char*>(handle);
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t, cudaStream_t) { return CUSPARSE_STATUS_SUCCESS; }
