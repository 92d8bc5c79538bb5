#include "common.h"
int main(void) {
    start();
    const int n = magma_get_dsygst_m_nb(1000) + 1;
    double *A, *B;
    magma_int_t info;
    if (magma_dmalloc_pinned(&A, n * n) != 0 || magma_dmalloc_pinned(&B, n * n) != 0) abort();
    calling();
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        for (int i = 0; i < n * n; i++) A[i] = 2 * (B[i] = i % (n + 1) == 0 ? 2 : 0);
        magma_dsygst_m(1, 1, is_upper ? MagmaUpper : MagmaLower, n, A, n, B, n, &info);
        expect(is_upper ? "upper" : "lower", info == 0 && A[0] == 1 && A[n * n - 1] == 1);
    }
    return wrong;
}
