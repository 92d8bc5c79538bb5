// The device side of CUDA C++ and of HIP. It is forced into each kernel file, whose other syntax has been translated.
#ifndef MAGMA_EMULATOR_DEVICE_H
#define MAGMA_EMULATOR_DEVICE_H

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#else
// These come first: had they seen __CUDA_ARCH__, they would have chosen their inline PTX.
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <cusparse_v2.h>
#endif
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <utility>

#include "runtime.h"

#ifdef __HIP_PLATFORM_AMD__
#undef __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__
#define __HIP_ARCH_HAS_GLOBAL_INT64_ATOMICS__ 1
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(variable) variable
#define hipLaunchKernelGGL(kernel, grid, block, bytes, stream, ...) \
    emulator::launch(#kernel, (kernel), grid, block, bytes, stream)(__VA_ARGS__)
#define warpSize emulator::lanes_per_warp
// The C++ library spells GCC's attribute the same way.
#undef __noinline__
#else
#define __CUDA_ARCH__ 900
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
constexpr int warpSize = 32;
#endif

// The compiler reports every other access to memory to the emulator, through the hooks of its thread sanitizer.
#define MAGMA_EMULATOR_UNCHECKED __attribute__((no_sanitize_thread))

// As with nvcc, a file's device functions and variables are its own: the build makes hidden symbols local.
#undef __device__
#define __device__ __attribute__((visibility("hidden")))
#undef __launch_bounds__
#define __launch_bounds__(...)
// The toolkit's headers define this as nothing, which would give each thread a copy of its own.
#undef __shared__
#define __shared__ this_form_of_shared_memory_is_not_emulated

using emulator::blockDim;
using emulator::blockIdx;
using emulator::gridDim;
using emulator::threadIdx;

namespace emulator {

// Each kernel file has its own, since the build makes hidden symbols local.
__attribute__((visibility("hidden"))) inline size_t shared_bytes_of_file = 0;

template <class... Parameters>
struct Call {
    void (*kernel)(Parameters...);
    Launch launch;

    template <class Thread>
    MAGMA_EMULATOR_UNCHECKED static void start(void* thread) {
        (*static_cast<Thread*>(thread))();
    }

    // It takes the kernel's own parameter types, so that arguments convert as in a plain call.
    MAGMA_EMULATOR_UNCHECKED cudaError_t operator()(Parameters... arguments) const {
        auto thread = [kernel = kernel, arguments...]() MAGMA_EMULATOR_UNCHECKED { kernel(arguments...); };
        return launch_grid(launch, start<decltype(thread)>, &thread, sizeof thread);
    }

    template <size_t... Index>
    MAGMA_EMULATOR_UNCHECKED cudaError_t unpack(void** arguments, std::index_sequence<Index...>) const {
        return (*this)(*static_cast<Parameters*>(arguments[Index])...);
    }
};

// kernel<<<grid, block, bytes, stream>>>
template <class... Parameters>
MAGMA_EMULATOR_UNCHECKED Call<Parameters...> launch(const char* name, void (*kernel)(Parameters...), dim3 grid,
                                                    dim3 block, size_t bytes = 0, cudaStream_t stream = nullptr) {
    const void* address = reinterpret_cast<const void*>(kernel);
    return {kernel, {name, address, grid, block, bytes, stream, shared_bytes_of_file, false, false}};
}

// cudaLaunchKernel and cudaLaunchCooperativeKernel
template <bool is_cooperative, class... Parameters>
MAGMA_EMULATOR_UNCHECKED cudaError_t launch_packed(const char* name, void (*kernel)(Parameters...), dim3 grid,
                                                   dim3 block, void** arguments, size_t bytes = 0,
                                                   cudaStream_t stream = nullptr) {
    Call<Parameters...> call = launch(name, kernel, grid, block, bytes, stream);
    call.launch.is_cooperative = is_cooperative;
    call.launch.is_tried = true;
    return call.unpack(arguments, std::index_sequence_for<Parameters...>{});
}

// The first statement of every kernel.
#define MAGMA_EMULATOR_BOUNDS(...) \
    if (emulator::is_probing) emulator::end_probe(__VA_ARGS__)

// Each __shared__ variable becomes a member of a struct, and has its own slot.
template <class Declaration, int position, class Variable>
struct Shared {
    static inline SharedSlot slot;
    static inline const size_t counted = shared_bytes_of_file += sizeof(Variable);
};

template <int position, class Declaration, class Variable>
Variable& shared(Variable Declaration::*, const char* name) {
    using Own = Shared<Declaration, position, Variable>;
    (void)&Own::counted;
    return *static_cast<Variable*>(static_shared(Own::slot, sizeof(Variable), name));
}

template <class To, class From>
To with_bits_of(From from) {
    static_assert(sizeof(To) <= 8 && sizeof(From) <= 8);
    To to{};
    memcpy(static_cast<void*>(&to), &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

template <class T>
T value_of_lane(unsigned long long mask, T value, unsigned source_lane) {
    return with_bits_of<T>(shuffle(mask, with_bits_of<unsigned long long>(value), source_lane));
}

}  // namespace emulator

#ifndef __HIP_PLATFORM_AMD__
// cuda_runtime.h has these three overloads for nvcc only.
template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

template <class T>
cudaError_t cudaMemcpyToSymbol(T& variable, const void* from, size_t bytes) {
    return cudaMemcpyToSymbol(&variable, from, bytes, 0, cudaMemcpyHostToDevice);
}

template <class T>
cudaError_t cudaMemcpyFromSymbol(void* to, T& variable, size_t bytes) {
    return cudaMemcpyFromSymbol(to, &variable, bytes, 0, cudaMemcpyDeviceToHost);
}
#endif

// For the files that undefine MAGMA's macros of these names.
template <class A, class B>
auto min(A a, B b) {
    return a < b ? a : b;
}

template <class A, class B>
auto max(A a, B b) {
    return a > b ? a : b;
}

inline void __syncthreads() { emulator::sync_block(); }
inline void __syncwarp(unsigned long long mask = ~0ull) { emulator::sync_warp(mask); }

template <class T>
T __shfl_sync(unsigned long long mask, T value, int source, int width = warpSize) {
    return emulator::value_of_lane(mask, value, (emulator::lane() & -width) | (source & (width - 1)));
}

template <class T>
T __shfl_xor_sync(unsigned long long mask, T value, int flipped, int width = warpSize) {
    // A lane may read from an earlier group of `width` lanes, but not from a later one.
    const unsigned own = emulator::lane(), other = own ^ flipped;
    return emulator::value_of_lane(mask, value, other > (own | (width - 1)) ? own : other);
}

#ifdef __HIP_PLATFORM_AMD__
template <class T>
T __shfl(T value, int source, int width = warpSize) {
    return __shfl_sync(~0ull, value, source, width);
}

template <class T>
T __shfl_xor(T value, int flipped, int width = warpSize) {
    return __shfl_xor_sync(~0ull, value, flipped, width);
}
#endif

// One thread runs at a time, and only gives way in a call of the runtime, so plain accesses are atomic and ordered.
inline void __threadfence() { emulator::fence(); }
inline void __threadfence_block() { emulator::fence(); }

template <class T, class Value>
MAGMA_EMULATOR_UNCHECKED T atomicExch(T* address, Value value) {
    emulator::check_atomic(address, sizeof(T));
    const T old = *address;
    *address = value;
    return old;
}

template <class T, class Value>
MAGMA_EMULATOR_UNCHECKED T atomicAdd(T* address, Value value) {
    emulator::check_atomic(address, sizeof(T));
    const T old = *address;
    *address = old + T(value);
    return old;
}

template <class T, class Expected, class Value>
MAGMA_EMULATOR_UNCHECKED T atomicCAS(T* address, Expected expected, Value value) {
    emulator::check_atomic(address, sizeof(T));
    const T old = *address;
    if (old == T(expected)) *address = value;
    return old;
}

inline long long __double_as_longlong(double x) { return emulator::with_bits_of<long long>(x); }
inline double __longlong_as_double(long long x) { return emulator::with_bits_of<double>(x); }
inline int __double2loint(double x) { return int(__double_as_longlong(x)); }
inline int __double2hiint(double x) { return int(__double_as_longlong(x) >> 32); }

inline double __hiloint2double(int high, int low) {
    return __longlong_as_double(static_cast<unsigned long long>(high) << 32 | unsigned(low));
}

#endif
