#include "common.h"

int main(void) {
    start();
    double A[4] = {1, 0, 0, -1};
    magma_int_t info;
    calling();
    expect("potrf_native", magma_dpotrf_native(MagmaUpper, 2, PUT(A), 2, &info) > 0);
    return wrong;
}
