#include "common.h"

int main(void) {
    start();
    double A[4] = {1, NAN, 1, 1}, s[2], work[1000];
    magma_int_t info;
    calling();
    magma_dgesvd(MagmaNoVec, MagmaNoVec, 2, 2, A, 2, s, NULL, 1, NULL, 1, work, 1000, &info);
    expect("gesvd", info == -5);
    return wrong;
}
