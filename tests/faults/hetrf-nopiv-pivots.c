#include "common.h"

static int info_for(double first, double second, double third) {
    double A[9] = {first, 0, 0, 0, second, 0, 0, 0, third};
    magma_int_t info;
    return magma_dsytrf_nopiv(MagmaLower, 3, A, 3, &info);
}

int main(void) {
    start();
    calling();
    expect("a small matrix is not singular", info_for(1e-20, 1e-20, 1e-20) == 0);
    expect("the first pivot", info_for(0, 1, 1) == 1);
    expect("the last pivot", info_for(1, 1, 0) == 3);
    return wrong;
}
