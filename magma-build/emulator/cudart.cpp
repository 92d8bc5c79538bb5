// The CUDA runtime's errors, device, streams and events, for one H100. Every call has finished when it returns.
#include <cusparse.h>

#include <chrono>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "runtime.h"

using namespace emulator;

struct CUstream_st {};
struct CUevent_st {
    std::chrono::steady_clock::time_point recorded;
};
struct cusparseContext {};

namespace {

thread_local cudaError_t last_error = cudaSuccess;

template <class T, class Value>
cudaError_t answer(T* out, Value value) {
    if (!out) return record(cudaErrorInvalidValue);
    *out = value;
    return cudaSuccess;
}

cudaError_t check_device(int device) { return device == 0 ? cudaSuccess : record(cudaErrorInvalidDevice); }

}  // namespace

cudaError_t emulator::record(cudaError_t error) { return last_error = error; }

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
const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }

const char* cudaGetErrorName(cudaError_t error) {
    switch (error) {
        case cudaSuccess: return "cudaSuccess";
        case cudaErrorInvalidValue: return "cudaErrorInvalidValue";
        case cudaErrorMemoryAllocation: return "cudaErrorMemoryAllocation";
        case cudaErrorInvalidConfiguration: return "cudaErrorInvalidConfiguration";
        case cudaErrorInvalidPitchValue: return "cudaErrorInvalidPitchValue";
        case cudaErrorInvalidDevice: return "cudaErrorInvalidDevice";
        case cudaErrorCooperativeLaunchTooLarge: return "cudaErrorCooperativeLaunchTooLarge";
        default: return "an error that the emulator never returns";
    }
}

// The device

cudaError_t cudaDriverGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaRuntimeGetVersion(int* version) { return answer(version, CUDART_VERSION); }
cudaError_t cudaGetDeviceCount(int* count) { return answer(count, 1); }
cudaError_t cudaGetDevice(int* device) { return answer(device, 0); }
cudaError_t cudaSetDevice(int device) { return check_device(device); }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return cudaSuccess; }  // It is only a hint on a GPU too.
cudaError_t cudaDeviceEnablePeerAccess(int, unsigned) { return record(cudaErrorInvalidDevice); }

cudaError_t cudaDeviceCanAccessPeer(int* can, int device, int peer) {
    return device == 0 && peer == 0 ? answer(can, 0) : record(cudaErrorInvalidDevice);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
    *properties = {};
    strcpy(properties->name, "CPU emulator (no GPU)");
    size_t unused;
    cudaMemGetInfo(&unused, &properties->totalGlobalMem);
    properties->major = 9;
    properties->multiProcessorCount = multiprocessors;
    properties->warpSize = lanes_per_warp;
    properties->maxThreadsPerBlock = max_threads_per_block;
    properties->maxThreadsPerMultiProcessor = max_threads_per_multiprocessor;
    properties->sharedMemPerBlock = default_shared_limit;
    properties->sharedMemPerBlockOptin = opt_in_shared_limit;
    properties->sharedMemPerMultiprocessor = shared_per_multiprocessor;
    properties->unifiedAddressing = 1;
    return check_device(device);
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
    if (device != 0) return check_device(device);
    switch (attribute) {
        case cudaDevAttrComputeCapabilityMajor: return answer(value, 9);
        case cudaDevAttrComputeCapabilityMinor: return answer(value, 0);
        case cudaDevAttrMultiProcessorCount: return answer(value, multiprocessors);
        case cudaDevAttrWarpSize: return answer(value, lanes_per_warp);
        case cudaDevAttrMaxThreadsPerBlock: return answer(value, max_threads_per_block);
        case cudaDevAttrMaxSharedMemoryPerBlock: return answer(value, default_shared_limit);
        case cudaDevAttrMaxSharedMemoryPerBlockOptin: return answer(value, opt_in_shared_limit);
        case cudaDevAttrClockRate: return answer(value, 0);
        default: stop("attribute %d of cudaDeviceGetAttribute is not emulated; run this on a GPU", attribute);
    }
}

// Streams and events: there is never anything to wait for.

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return answer(stream, new CUstream_st); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return cudaStreamCreate(stream); }
cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) { return cudaSuccess; }

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}

cudaError_t cudaEventCreate(cudaEvent_t* event) { return answer(event, new CUevent_st); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return cudaEventCreate(event); }
cudaError_t cudaEventSynchronize(cudaEvent_t) { return cudaSuccess; }

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
    return answer(event ? &event->recorded : nullptr, std::chrono::steady_clock::now());
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return answer(milliseconds, std::chrono::duration<float, std::milli>(end->recorded - start->recorded).count());
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}

// Every MAGMA queue owns a cuSPARSE handle, though the dense routines never compute with it.

cusparseStatus_t cusparseCreate(cusparseHandle_t* handle) {
    *handle = new cusparseContext;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) {
    delete handle;
    return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t, cudaStream_t) { return CUSPARSE_STATUS_SUCCESS; }
