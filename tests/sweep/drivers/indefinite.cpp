// Symmetric and Hermitian systems that are not positive definite.
#include "system.h"

namespace indefinite {

using Pivoted = System<Hermitian>;
using Unpivoted = System<Hermitian | Dominant>;
using ComplexSymmetric = System<Symmetric | Dominant>;

const Options triangles = {{"uplo", "LU"}};
// src/zhetrf.cpp leaves its last block to LAPACK. In the others, src/zlahef_gpu.cpp has another threshold for pivoting.
Shapes pivoted() {
    const int nb = tuned("sytrf_nb|hetrf_nb", 100);
    return small_systems() + squares_around({nb}, 2) + costly({{2 * nb + 9, 2 * nb + 9, 1}});
}
// src/zhetrf_nopiv.cpp factors each block on the host, in smaller blocks of 32.
Shapes unpivoted() {
    const int nb = tuned("sytrf_nopiv_nb|hetrf_nopiv_nb", 100);
    return small_systems() + squares_around({32}, 2) + costly({{nb, nb, 1}}) + Shapes{{nb + 2, nb + 2, 2}};
}

Family family([] {
    add<Pivoted>({"sysv|hesv", Host | OwnPivotOrder, pivoted, triangles}, [](auto& p) {
        return EITHER(sysv, hesv)(p.uplo, p.n, p.k, p.A, p.A.ld, p.ipiv, p.B, p.B.ld, &p.info);
    });
    // A factorisation is judged by what LAPACK solves with it, and a solver by what it makes of LAPACK's factors.
    static auto solve = [](Pivoted& p, int status) {
        return status ? status : lapack("sytrs|hetrs", {p.uplo_letter, p.n, p.k, p.A, p.A.ld, p.ipiv, p.B, p.B.ld});
    };
    add<Pivoted>({"sytrf|hetrf", Host | OwnPivotOrder, pivoted, triangles},
                 [](auto& p) { return solve(p, EITHER(sytrf, hetrf)(p.uplo, p.n, p.A, p.A.ld, p.ipiv, &p.info)); });
    add<Pivoted>({"sytrf_gpu|hetrf_gpu", Device | OwnPivotOrder, pivoted, triangles}, [](auto& p) {
        return solve(p, EITHER(sytrf_gpu, hetrf_gpu)(p.uplo, p.n, p.A, p.A.ld, p.ipiv, &p.info));
    });
    add<Pivoted>({"sytrs_gpu|hetrs_gpu", Device | NeverSingular,
                  [] {
                      return small_systems() + Shapes{{40, 40, 2}};
                  },
                  triangles},
                 [](auto& p) {
                     lapack("sytf2|hetf2", {p.uplo_letter, p.n, p.A, p.A.ld, p.ipiv});
                     return EITHER(sytrs_gpu, hetrs_gpu)(p.uplo, p.n, p.k, p.A, p.A.ld, p.ipiv, p.B, p.B.ld, &p.info,
                                                         queue);
                 });

    add<Unpivoted>({"sysv_nopiv_gpu|hesv_nopiv_gpu", Device, unpivoted, triangles}, [](auto& p) {
        return EITHER(sysv_nopiv_gpu, hesv_nopiv_gpu)(p.uplo, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info);
    });
    add<ComplexSymmetric>({"|sysv_nopiv_gpu", Device, unpivoted, triangles}, [](auto& p) {
        return COMPLEX(sysv_nopiv_gpu)(p.uplo, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info);
    });
    add<Unpivoted>({"sytrf_nopiv|hetrf_nopiv", Device, unpivoted, triangles}, [](auto& p) {
        const int status = EITHER(sytrf_nopiv, hetrf_nopiv)(p.uplo, p.n, Array::Pointer{p.A.fetch(0)}, p.A.ld, &p.info);
        p.A.send();
        if (status) return status;
        return EITHER(sytrs_nopiv_gpu, hetrs_nopiv_gpu)(p.uplo, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info);
    });
});

}  // namespace indefinite
