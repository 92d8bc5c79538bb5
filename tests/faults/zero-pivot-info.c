#include "common.h"
static magma_int_t info, ipiv[600];

/* The identity on the device, with a zero in this column, counted from 1. */
static double *singular(int n, int column) {
    double *A = diagonal(n, 1), zero = 0;
    magma_dsetvector(1, &zero, 1, A + (size_t)(column - 1) * (n + 1), 1, queue);
    return A;
}

static int info_in(magma_int_t *infos) {
    magma_igetvector(1, infos, 1, &info, 1, queue);
    return info;
}

int main(void) {
    start();
    magma_int_t zero[1] = {0}, forty[2] = {40}, *infos = PUT(zero);
    calling();
    expect("trtri_gpu", magma_dtrtri_gpu(MagmaUpper, MagmaNonUnit, 300, singular(300, 140), 300, &info) == 140);
    magma_dgetrf_vbatched(PUT(forty), PUT(forty), batch(singular(40, 35)), PUT(forty), batch(PUT(ipiv)), infos, 1, queue);
    expect("getrf_vbatched", info_in(infos) == 35);
    expect("potf2_gpu", magma_dpotf2_gpu(MagmaUpper, 3, singular(3, 1), 3, queue, &info) == 1);
    double A[1] = {0}, b[1] = {1};
    expect("gesv_rbt", magma_dgesv_rbt(MagmaTrue, 1, 1, A, 1, b, 1, &info) == 1);
#ifdef EVERY_ROUTINE
    expect("getrf_m", magma_dgetrf_m(1, 1, 1, A, 1, ipiv, &info) == 1);
    expect("sytrf_gpu", magma_dsytrf_gpu(MagmaLower, 200, singular(200, 1), 200, ipiv, &info) == 1);
    static double tall[50000], band[800 * 70];
    expect("getrf_native", magma_dgetrf_native(50000, 1, PUT(tall), 50000, ipiv, &info) == 1);
    /* This band is too wide for shared memory. */
    for (int j = 0; j < 70; j++) band[520 + 800 * j] = j != 8;
    magma_dgbtrf_batched(70, 70, 260, 260, batch(PUT(band)), 800, batch(PUT(ipiv)), infos, 1, queue);
    expect("gbtrf_batched", info_in(infos) == 9);
    magma_int_t order[2] = {500};
    magma_dpotrf_vbatched(MagmaLower, PUT(order), batch(singular(500, 200)), PUT(order), infos = PUT(zero), 1, queue);
    expect("potrf_vbatched", info_in(infos) == 200);
#endif
    return wrong;
}
