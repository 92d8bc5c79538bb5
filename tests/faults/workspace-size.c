#include "common.h"
/* Each query is for a workspace that a 32-bit integer cannot count. workspace-size-large.c does such work. */
static magma_int_t host, device, info;
#define REFUSED(name, ...) (host = device = -1, expect(#name, magma_##name(__VA_ARGS__) == MAGMA_ERR_NOT_SUPPORTED))

int main(void) {
    start();
    enum { many = 4200000 };
    calling();
    REFUSED(dgetrs_expert_gpu_work, MagmaNoTrans, 64, many, 0, 64, 0, 0, 64, &info, MagmaHybrid, 0, &host, 0, &device, queue);
    REFUSED(dgetrf_expert_gpu_work, many, 64, 0, many, 0, &info, MagmaHybrid, 128, 32, 0, &host, 0, &device, 0, 0);
    REFUSED(dgeqrf_expert_gpu_work, many, 64, 0, many, 0, 0, &info, MagmaHybrid, 64, 0, &host, 0, &device, 0);
    REFUSED(dpotrf_expert_gpu_work, MagmaLower, 20000, 0, 20000, &info, MagmaHybrid, 1, 32, 0, &host, 0, &device, 0, 0);
    REFUSED(dgeqp3_expert_gpu_work, 2, 4 * many, 0, 2, 0, 0, 0, &host, 0, &device, &info, queue);
    REFUSED(dgeqrf_batched_work, 2000, 2000, 0, 2000, 0, 0, 0, &device, 10000, queue);
    REFUSED(dgetrf_vbatched_max_nocheck_work, 0, 0, 100000, 1, 1, 100000, 0, 0, 0, 0, 0, &device, 10000, queue);

    /* These count elements. A query for the eigenvectors of order 33,000 needs 2.2 billion. */
    double size;
    magma_int_t count;
    REFUSED(dsyevd_gpu, MagmaVec, MagmaLower, 33000, 0, 33000, 0, 0, 33000, &size, -1, &count, -1, &info);
    REFUSED(dgesdd, MagmaSomeVec, 27000, 27000, 0, 27000, 0, 0, 27000, 0, 27000, &size, -1, 0, &info);
    REFUSED(dgesdd, MagmaNoVec, many, 600, 0, many, 0, 0, 1, 0, 1, &size, -1, 0, &info);
    REFUSED(dgels_gpu, MagmaNoTrans, many, 2, 1000, 0, many, 0, many, &size, -1, &info);
    magma_dsyevd_gpu(MagmaVec, MagmaLower, 32766, 0, 32766, 0, 0, 32766, &size, -1, &count, -1, &info);
    expect("the largest order for dsyevd_gpu", info == 0 && size == 1 + 6. * 32766 + 2. * 32766 * 32766);
    magma_dgesdd(MagmaSomeVec, 26753, 26753, 0, 26753, 0, 0, 26753, 0, 26753, &size, -1, 0, &info);
    expect("the largest order for dgesdd", info == 0 && size == 7. * 26753 + 3. * 26753 * 26753);

    /* getri uses little of a workspace that is said to hold 2 GiB. */
    double A[] = {4}, *dA = PUT(A);
    magma_int_t pivots[] = {1};
    magma_dgetri_gpu(1, dA, 1, pivots, diagonal(100, 0), 1 << 28, &info);
    GET(A, dA);
    expect("dgetri_gpu", info == 0 && A[0] == 0.25);
    return wrong;
}
