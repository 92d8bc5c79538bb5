/* Factors a matrix with a routine of MAGMA that runs on the CPU and calls BLAS, so that a wrong
   integer width or a missing library shows without a GPU. */
#include <magma_v2.h>
#include <stdio.h>

int main(void)
{
    double a[4] = {4, 2, 6, 5};
    magma_int_t info = -1;
    magma_dgetf2_nopiv(2, 2, a, 2, &info);
    printf("info %d, LU %g %g %g %g, %d-bit integers\n", (int)info, a[0], a[1], a[2], a[3], (int)(8 * sizeof info));
    return 0;
}
