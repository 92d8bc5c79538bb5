#include "common.h"

int main(void) {
    start();
    double A[1] = {4}, *dA = PUT(A);
    magma_int_t one[2] = {1}, info[1] = {5}, *infos = PUT(info);
    calling();
    magma_dpotrf_vbatched(MagmaLower, PUT(one), batch(dA), PUT(one), infos, 1, queue);
    GET(A, dA);
    GET(info, infos);
    expect("potrf_vbatched", info[0] == 0 && A[0] == 2);
#ifdef EVERY_ROUTINE
    info[0] = 5;
    expect("gbtrf_native", magma_dgbtrf_native(1, 1, 0, 0, PUT(A), 1, PUT(one), info) == 0);
    info[0] = 5;
    expect("gbsv_native", magma_dgbsv_native(1, 0, 0, 1, PUT(A), 1, PUT(one), PUT(A), 1, info) == 0);
#endif
    return wrong;
}
