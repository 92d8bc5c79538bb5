#include "magma_internal.h"

// Written by magma-build for --slim, in place of a file of register-tuned kernels.
#define SLIM_@KIND@
#define IN_SHARED_MEMORY magma_@P@@FAMILY@_sm_batched
#define THREADS magma_get_@P@geqr2_fused_sm_batched_nthreads

using Matrices = @ELEMENT@**;
using Int = magma_int_t;

#if defined(SLIM_PANEL)
extern "C" Int magma_@P@@FAMILY@_reg@SIZE@_batched(
    Int m, Int n, Matrices a, Int ai, Int aj, Int lda, Matrices tau, Int taui, Int* info, Int only_check, Int count,
    magma_queue_t queue)
{
    return IN_SHARED_MEMORY(m, n, a, ai, aj, lda, tau, taui, info, THREADS(m, n), only_check, count, queue);
}
#elif defined(SLIM_UPDATE)
extern "C" Int magma_@P@@FAMILY@_reg@SIZE@_batched(
    Int m, Int n, Int nb, Int ib, Matrices a, Int ai, Int aj, Int lda, Matrices v, Int vi, Int vj, Int ldv,
    Matrices tau, Int taui, Int only_check, Int count, magma_queue_t queue)
{
    return IN_SHARED_MEMORY(m, n, nb, ib, a, ai, aj, lda, v, vi, vj, ldv, tau, taui, THREADS(m, ib), only_check, count,
                            queue);
}
#else
extern "C" Int magma_@P@@FAMILY@_reg@SIZE@_batched(
    magma_side_t side, magma_trans_t trans, Int m, Int n, Int nb, Int k, Matrices a, Int ai, Int aj, Int lda,
    Matrices v, Int vi, Int vj, Int ldv, Matrices tau, Int taui, Int only_check, Int count, magma_queue_t queue)
{
    return IN_SHARED_MEMORY(side, trans, m, n, nb, k, a, ai, aj, lda, v, vi, vj, ldv, tau, taui, only_check, count,
                            queue);
}
#endif
