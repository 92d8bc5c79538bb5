#include "common.h"

/* MAGMA's headers declare these for C++ only. */
typedef magma_int_t Int;
void magmablas_slag2h(Int m, Int n, const float *A, Int lda, magmaHalf *H, Int ldh, Int *info, magma_queue_t);
void magmablas_slag2h_batched(Int m, Int n, void *As, Int lda, void *Hs, Int ldh, Int *infos, Int count, magma_queue_t);

int main(void) {
    start();
    /* Only the second number is too large for half precision. */
    float A[] = {1, 1e6}, *dA = PUT(A), *As[] = {dA, dA + 1};
    magmaHalf *dH = PUT(A), *Hs[] = {dH, dH + 1};
    magma_int_t info[2];
    calling();
    magmablas_slag2h(2, 1, dA, 2, dH, 2, info, queue);
    expect("slag2h", info[0] == 1);
    magmablas_slag2h_batched(1, 1, PUT(As), 1, PUT(Hs), 1, info, 2, queue);
    expect("slag2h_batched", info[0] == 0 && info[1] == 1);
    As[1] = dA;
    magmablas_slag2h_batched(1, 1, PUT(As), 1, PUT(Hs), 1, info, 2, queue);
    expect("slag2h_batched, again", info[0] == 0 && info[1] == 0);
    return wrong;
}
