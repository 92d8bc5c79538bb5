#include "common.h"
int main(void) {
    start();
    /* The first column is (4, 1) times a subnormal number. The band has room for one diagonal above the main one. */
    double band[] = {0, 0x4p-1040, 0x1p-1040, 0, 1, 0}, result[6];
    magma_int_t pivots[2] = {0}, info;
    calling();
    for (int version = 1; version <= 2; version++) {
        double *dband = PUT(band);
        (version == 1 ? magma_dgbtf2_native : magma_dgbtf2_native_v2)(2, 2, 1, 0, dband, 3, PUT(pivots), &info, queue);
        GET(result, dband);
        expect("gbtf2_native", info == 0 && result[2] == 0.25 && result[4] == 1);
    }
    return wrong;
}
