/* Solves a system on the GPU, and prints the solution, which is 1, 2, 3. */
#include <magma_v2.h>
#include <stdio.h>

enum { N = 3 };

int main(void) {
    double a[N * N] = {1, 4, 2, 2, 1, 5, 3, 0, 1}, b[N] = {14, 6, 15};
    double *da, *db;
    magma_int_t pivots[N], info;
    magma_queue_t queue;

    if (magma_init() != MAGMA_SUCCESS) return 1;
    magma_queue_create(0, &queue);
    if (magma_dmalloc(&da, N * N) != MAGMA_SUCCESS || magma_dmalloc(&db, N) != MAGMA_SUCCESS) return 1;
    magma_dsetmatrix(N, N, a, N, da, N, queue);
    magma_dsetvector(N, b, 1, db, 1, queue);
    magma_dgesv_gpu(N, 1, da, N, pivots, db, N, &info);
    if (info != 0) {
        fprintf(stderr, "magma_dgesv_gpu failed: %s\n", magma_strerror(info));
        return 1;
    }
    magma_dgetvector(N, db, 1, b, 1, queue);
    printf("%7.3f%7.3f%7.3f\n", b[0], b[1], b[2]);

    magma_free(da);
    magma_free(db);
    magma_queue_destroy(queue);
    return magma_finalize();
}
