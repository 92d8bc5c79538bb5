#include "common.h"

/* Past the block size, so that the first columns are factored on the device. */
enum { N = 131 };

int main(void) {
    start();
    /* A has 2 on its diagonal and A(2, 1) = 1, so L(2, 1) = 1/2. */
    static double A[N * N];
    for (int i = 0; i < N; i++) A[i * (N + 1)] = 2;
    A[1] = 1;
    magma_int_t ipiv[N], info;
    calling();
    magma_dsytrf(MagmaLower, N, A, N, ipiv, &info);
    expect("dsytrf", info == 0 && A[1] == 0.5);
    return wrong;
}
