#define _GNU_SOURCE
#include <dlfcn.h>
#include "common.h"
enum { M = 600, N = 33 };
static double A[M * N];

/* Tells the emulator that LU's kernel for 17 columns and QR's kernels in registers need too many registers for a block
   of 600 threads. A GPU ignores this, and refuses what it really cannot run. */
static void limit_registers(void) {
    Dl_info library;
    dladdr(magma_init, &library);
    setenv("LIBRARY", library.dli_fname, 1);
    setenv("MAGMA_CPU_LIMITS", "registers.txt", 1);
    if (system("nm -P \"$LIBRARY\" | awk '$2 ~ /[tTW]/ && length($1) < 4000 { print (/getf2_fused_kernel_batchedILi17E|"
               "geqr2_fused_reg_kernel/ ? 255 : 32), 0, 0, $1 }' >registers.txt"))
        abort();
}

/* Each column has a 3 on the diagonal, and a 4 in a row of its own further down. */
static double *matrix(void) {
    for (int i = 0; i < M * N; i++) A[i] = i % M == i / M ? 3 : i % M == i / M + N ? 4 : 0;
    return PUT(A);
}

static int has_diagonal(double *device, int columns, double value) {
    GET(A, device);
    int is_right = 1;
    for (int j = 0; j < columns; j++) is_right &= A[j + j * M] == value;
    return is_right;
}

int main(void) {
    limit_registers();
    start();
    magma_int_t zeros[M] = {0};
    double *dA;
    calling();
    magma_int_t status = magma_dgetf2_batched(M, N, batch(dA = matrix()), 0, 0, M, batch(PUT(zeros)), batch(PUT(zeros)),
                                              PUT(zeros), 0, 1, queue);
    expect("getf2_batched", status == 0 && has_diagonal(dA, N, 4));
#ifdef EVERY_ROUTINE
    status = magma_dgeqrf_batched(M, 4, batch(dA = matrix()), M, batch(diagonal(2, 0)), PUT(zeros), 1, queue);
    expect("geqrf_batched", status == 0 && has_diagonal(dA, 4, -5));
#endif
    remove("registers.txt");
    return wrong;
}
