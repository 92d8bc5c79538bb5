/* A C program against a package: prints MAGMA's version and the width of its integers. */
#include <magma_v2.h>
#include <stdio.h>

int main(int argc, char** argv)
{
    magma_int_t major, minor, micro;
    magma_version(&major, &minor, &micro);
    printf("MAGMA %d.%d.%d, %d-bit integers\n", (int)major, (int)minor, (int)micro, (int)(8 * sizeof major));
    /* Never run; it makes the linker bring in a kernel. */
    if (argc > 1 && argv[1][0] == '!') {
        magmablas_dlacpy(MagmaFull, 0, 0, NULL, 1, NULL, 1, NULL);
    }
    return 0;
}
