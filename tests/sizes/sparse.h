/* Memory that is far larger than the machine's, of which a program touches only a little. On a `cpu` package it costs
   only the pages that are touched. */
#include <magma_v2.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef __cplusplus
extern "C"
#endif
    void
    magma_cpu_set_free_bytes(size_t bytes);

/* With this leading dimension, the offset of the third column does not fit in an int, and that of the fifth does not
   fit in an unsigned. */
enum { far_apart = (1 << 30) + 32 };

static inline void* sparse_host_memory(size_t bytes) {
    void* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) abort();
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

/* magma_free releases it. */
static inline void* sparse_device_memory(size_t bytes) {
    void* memory;
#ifdef MAGMA_BUILD_CPU
    magma_cpu_set_free_bytes((size_t)1 << 46);
#endif
    if (magma_malloc(&memory, bytes) != MAGMA_SUCCESS) abort();
    return memory;
}
