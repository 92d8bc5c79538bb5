#include "common.h"
int main(void) {
    start();
    /* A = 2 I, and b = (2, 4) with a stride of 2. */
    double b[] = {2, 100, 4, 100}, *db = PUT(b);
    calling();
    magmablas_dtrsv(MagmaLower, MagmaNoTrans, MagmaNonUnit, 2, diagonal(2, 2), 2, db, 2, queue);
    GET(b, db);
    printf("b = %g %g %g %g\n", b[0], b[1], b[2], b[3]);
    expect("a stride of 2", b[0] == 1 && b[1] == 100 && b[2] == 2);

#if MAGMA_VERSION_MINOR == 9
    /* This step of the solver has no code for a negative stride, so it must leave x alone. */
    double x[] = {7, 7}, *dx = PUT(x);
    magmablas_dtrsv_outofplace(MagmaLower, MagmaNoTrans, MagmaNonUnit, 2, diagonal(2, 2), 2, db, -1, dx, queue, 0);
    GET(x, dx);
    expect("a negative stride, out of place", x[0] == 7 && x[1] == 7);
#endif
    return wrong;
}
