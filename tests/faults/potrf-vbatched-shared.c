#include "common.h"
enum { n = 360 };

int main(void) {
    start();
    static double A[2 * n * n];
    for (int i = 0; i < n; i++) A[2 * i * (n + 1)] = 4;
    magma_int_t order[2] = {n}, info[1] = {0};
    void *dA = PUT(A);
    calling();
    int status = magma_zpotrf_vbatched(MagmaLower, PUT(order), batch(dA), PUT(order), PUT(info), 1, queue);
    GET(A, dA);
    expect("potrf_vbatched", status == 0 && A[0] == 2 && A[2 * n * n - 2] == 2);
    return wrong;
}
