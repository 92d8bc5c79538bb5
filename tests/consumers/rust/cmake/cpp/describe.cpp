#include <cstdio>

#include <magma_v2.h>

extern "C" void describe_magma(char* text, size_t size) {
    magma_int_t major, minor, micro;
    magma_version(&major, &minor, &micro);
    snprintf(text, size, "MAGMA %d.%d.%d with %zu-bit integers", int(major), int(minor), int(micro), 8 * sizeof major);
}
