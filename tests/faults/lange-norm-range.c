#include "common.h"

static void measure(const char *what, double size) {
    double A[] = {3 * size, 0, 0, -4 * size}, work[2] = {0};
    expect(what, fabs(magmablas_dlange(MagmaFrobeniusNorm, 2, 2, PUT(A), 2, PUT(work), 2, queue) / size - 5) < 1e-14);
}

int main(void) {
    start();
    calling();
    measure("large elements", 1e200);
    measure("small elements", 1e-200);
    return wrong;
}
