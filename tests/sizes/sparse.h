/* Memory that is far larger than the machine's, of which a program touches only a little. It needs a `cpu` package. */
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

/* With this leading dimension, the offset of the third column does not fit in an int, and that of the fifth does not
   fit in an unsigned. */
enum { far_apart = (1 << 30) + 32 };

static inline void *sparse_host_memory(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) abort();
    madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

static inline void *sparse_device_memory(size_t bytes) { return sparse_host_memory(bytes); }
static inline void free_sparse_device_memory(void *memory, size_t bytes) { munmap(memory, bytes); }
