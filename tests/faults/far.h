#include "common.h"
#include "../sizes/sparse.h"

/* The row (1, 2, 3) on the device, with its elements `far_apart`. It spans 16 GiB. */
static double *far_row(void) {
    double *row = sparse_device_memory(sizeof *row * (2 * (size_t)far_apart + 64));
    for (int j = 0; j < 3; j++) magma_dsetvector(1, &(double){j + 1}, 1, row + (size_t)j * far_apart, 1, queue);
    return row;
}
