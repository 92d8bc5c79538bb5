#include "common.h"
/* Each query is for a workspace that a 32-bit integer cannot count, or for the largest one that it can. */
static magma_int_t info;
#define REFUSED(name, ...) expect(#name, magma_##name(__VA_ARGS__) == MAGMA_ERR_NOT_SUPPORTED)

int main(void) {
    start();
    enum { n = 32767, many = 100000000 };
    double size;
    magma_int_t count, found;
    calling();
    REFUSED(dsyevdx, MagmaVec, MagmaRangeAll, MagmaLower, n, 0, n, 0, 0, 0, 0, &found, 0, &size, -1, &count, -1, &info);
    REFUSED(dsyevdx_gpu, MagmaVec, MagmaRangeAll, MagmaLower, n, 0, n, 0, 0, 0, 0, &found, 0, 0, n, &size, -1, &count, -1, &info);
    REFUSED(dsygvdx, 1, MagmaVec, MagmaRangeAll, MagmaLower, n, 0, n, 0, n, 0, 0, 0, 0, &found, 0, &size, -1, &count, -1, &info);
    REFUSED(dstedx, MagmaRangeAll, 46339, 0, 0, 0, 0, 0, 0, 0, 46339, &size, -1, &count, -1, 0, &info);
    REFUSED(dgeqrf, 2, many, 0, 2, 0, &size, -1, &info);
    REFUSED(dgeqp3, 2, many, 0, 2, 0, 0, &size, -1, &info);
    REFUSED(dgebrd, many, 2, 0, many, 0, 0, 0, 0, &size, -1, &info);
    REFUSED(dgesvd, MagmaNoVec, MagmaNoVec, many, 30, 0, many, 0, 0, 1, 0, 1, &size, -1, &info);

    magma_dsyevdx(MagmaVec, MagmaRangeAll, MagmaLower, n - 1, 0, n, 0, 0, 0, 0, &found, 0, &size, -1, &count, -1, &info);
    expect("the largest order for dsyevdx", info == 0 && size == 1 + 6. * (n - 1) + 2. * (n - 1) * (n - 1));
    magma_dsyevdx(MagmaNoVec, MagmaRangeAll, MagmaLower, 2 * n, 0, 2 * n, 0, 0, 0, 0, &found, 0, &size, -1, &count, -1, &info);
    expect("dsyevdx without vectors", info == 0 && size > 4 * n);

    /* The second stage adds its own workspace, so the limit is lower. No order may get a size that has wrapped around. */
    int sizes_grow = 1;
    double last = 0;
    for (int order = 20000; order < 70000; order += 250) {
        magma_dsyevdx_2stage(MagmaVec, MagmaRangeAll, MagmaLower, order, 0, order, 0, 0, 0, 0, &found, 0, &size, -1, &count, -1, &info);
        if (info == MAGMA_ERR_NOT_SUPPORTED && order > 20000) size = INFINITY;
        sizes_grow &= size >= last && size > 2. * order * order;
        last = size;
    }
    expect("dsyevdx_2stage", sizes_grow);

    /* This size is only a recommendation, so it is capped. */
    magma_dormqr(MagmaLeft, MagmaNoTrans, 2, many, 2, 0, 2, 0, 0, 2, &size, -1, &info);
    expect("dormqr", info == 0 && size >= many);

#ifdef EVERY_ROUTINE
    magmaDoubleComplex work;
    REFUSED(dsyevd, MagmaVec, MagmaLower, n, 0, n, 0, &size, -1, &count, -1, &info);
    REFUSED(dsygvd, 1, MagmaVec, MagmaLower, n, 0, n, 0, n, 0, &size, -1, &count, -1, &info);
    REFUSED(dsygvdx_2stage, 1, MagmaVec, MagmaRangeAll, MagmaLower, n, 0, n, 0, n, 0, 0, 0, 0, &found, 0, &size, -1, &count, -1, &info);
    REFUSED(zheevd, MagmaVec, MagmaLower, n, 0, n, 0, &work, -1, &size, -1, &count, -1, &info);
    REFUSED(dgels3_gpu, MagmaNoTrans, many, 2, 1000, 0, many, 0, many, &size, -1, &info);

    /* One matrix of order 1,024 makes the bound on this batch's workspace pass 2^31, so the batch is split. */
    enum { members = 17000, large = 1024 };
    static magma_int_t orders[members + 1], infos[members];
    static double values[members], *pointers[members];
    for (int i = 0; i < members; i++) values[i] = i == members - 2 ? -1 : 4;
    double *small = PUT(values);
    for (int i = 0; i < members; i++) orders[i] = 1, pointers[i] = small + i;
    orders[0] = large, pointers[0] = diagonal(large, 4);
    magma_int_t *dinfos = PUT(infos);
    info = magma_dpotrf_vbatched(MagmaLower, PUT(orders), PUT(pointers), PUT(orders), dinfos, members, queue);
    GET(values, small), GET(infos, dinfos);
    expect("dpotrf_vbatched", info == 0 && values[1] == 2 && values[members - 1] == 2 && infos[members - 2] == 1);
#endif
    return wrong;
}
