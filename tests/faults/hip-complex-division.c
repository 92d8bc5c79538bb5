#include "common.h"
/* Only MAGMA's header for HIP has the bug, so this program is for a HIP or `cpu-hip` package. It needs no GPU. */
static int is_near(double x, double y, double tolerance) { return fabs(x - 3) < tolerance && fabs(y - 1) < tolerance; }

int main(void) {
    calling();
    /* (1 + 7i) / (1 + 2i) = (5 + 5i) / (2 + i) = 3 + i, at scales whose square underflows or overflows. */
    for (int sign = -1; sign <= 1; sign += 2) {
        const float s = ldexpf(1, 100 * sign);
        const double d = ldexp(1, 1000 * sign);
        magmaFloatComplex c = MAGMA_C_DIV(MAGMA_C_MAKE(s, 7 * s), MAGMA_C_MAKE(s, 2 * s));
        magmaDoubleComplex z = MAGMA_Z_DIV(MAGMA_Z_MAKE(5 * d, 5 * d), MAGMA_Z_MAKE(2 * d, d));
        expect("single precision", is_near(c.x, c.y, 1e-6));
        expect("double precision", is_near(z.x, z.y, 1e-15));
    }
    return wrong;
}
