/* Calls instead of constants, so that no object but magma_build_archs.o depends on the list. */
extern "C" __attribute__((visibility("hidden"))) const char* magma_build_cuda_archs();
extern "C" __attribute__((visibility("hidden"))) int magma_build_cuda_arch_min();
#define MAGMA_CUDA_ARCH magma_build_cuda_archs()
#define MAGMA_CUDA_ARCH_MIN magma_build_cuda_arch_min()
