// Cholesky's factorisation, and the solvers that use it.
#include "system.h"

namespace cholesky {

struct Factor : Problem {
    using Problem::Problem;
    Array& A = matrix("A", n, n);
    const Matrices a = fill(A, Positive);

    int reference() override { return lapack("potrf", {uplo_letter, n, A, A.ld}); }

    Answer answer(int i) override {
        const int order = a[i].n;
        A.check_outside(i, order, order, uplo_letter);
        Matrix l = triangle(A.get(i).block(0, 0, order, order), uplo_letter);
        if (uplo_letter == 'U') l = transposed(l);
        return {finite(l), relative(l * transposed(l) - a[i], norm(a[i]), order)};
    }
};
using Solve = System<Positive>;

const Options triangles = {{"uplo", "LU"}};
bool upper(const Case& c) { return c.option("uplo") == 'U'; }
int nb() { return TUNED(potrf_nb, 100); }
// Batched kernels take 8 columns at a time (magmablas/zpotf2_kernels.cu).
Shapes small() { return squares_around({0, 8, 32}); }
// src/zpotrf.cpp leaves two blocks to LAPACK, and src/zpotrf_gpu.cpp four.
Shapes around_blocks(int blocks) {
    return small() + costly({{blocks * nb(), blocks * nb()}}) + Shapes{{blocks * nb() + 1, blocks * nb() + 1}};
}
Shapes batched() { return small() + costly(squares_around({TUNED(potrf_batched_crossover, 0)})); }
Shapes variable() { return small() + costly(squares_around({TUNED(potrf_vbatched_crossover, 0)})); }
Shapes systems() { return small_systems() + Shapes{{70, 70, 1}} + costly(squares_around({4 * nb()}, 2)); }

Family family([] {
    add<Factor>({"potrf", Host, [] { return around_blocks(2); }, triangles},
                [](auto& p) { return MAGMA(potrf)(p.uplo, p.n, p.A, p.A.ld, &p.info); });
    add<Factor>({"potrf_m", Host, [] { return around_blocks(1); }, triangles},
                [](auto& p) { return MAGMA(potrf_m)(1, p.uplo, p.n, p.A, p.A.ld, &p.info); });
    add<Factor>({"potrf_gpu", Device, [] { return around_blocks(4); }, triangles},
                [](auto& p) { return MAGMA(potrf_gpu)(p.uplo, p.n, p.A, p.A.ld, &p.info); });
    add<Factor>({"potrf_native", Device, [] { return around_blocks(1); }, triangles},
                [](auto& p) { return MAGMA(potrf_native)(p.uplo, p.n, p.A, p.A.ld, &p.info); });
    // Each triangle is declared apart, so that both meet the costly shapes.
    for (const char* uplo : {"L", "U"}) {
        add<Factor>({"potrf_batched", Batched, batched, {{"uplo", uplo}}, upper}, [](auto& p) {
            return MAGMA(potrf_batched)(p.uplo, p.n, p.A.pointers(), p.A.ld, p.infos, p.count, queue);
        });
        add<Factor>({"potrf_vbatched", VariableSizes, variable, {{"uplo", uplo}}, upper}, [](auto& p) {
            return MAGMA(potrf_vbatched)(p.uplo, p.sizes(&Member::n), p.A.pointers(), p.repeated(p.A.ld), p.infos,
                                         p.count, queue);
        });
    }

    add<Solve>({"posv", Host, systems, triangles},
               [](auto& p) { return MAGMA(posv)(p.uplo, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info); });
    add<Solve>({"posv_gpu", Device, systems, triangles},
               [](auto& p) { return MAGMA(posv_gpu)(p.uplo, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info); });
    add<Solve>({"potrs_gpu", Device | NeverSingular, small_systems, triangles}, [](auto& p) {
        p.factor();
        return MAGMA(potrs_gpu)(p.uplo, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info);
    });
    add<Solve>({"posv_batched", Batched, batched_systems, triangles, upper}, [](auto& p) {
        return MAGMA(posv_batched)(p.uplo, p.n, p.k, p.A.pointers(), p.A.ld, p.B.pointers(), p.B.ld, p.infos, p.count,
                                   queue);
    });
    add<Solve>({"potrs_batched", Batched | NeverSingular, batched_systems, triangles}, [](auto& p) {
        p.factor();
        return p.reported(
            MAGMA(potrs_batched)(p.uplo, p.n, p.k, p.A.pointers(), p.A.ld, p.B.pointers(), p.B.ld, p.count, queue));
    });
});

}  // namespace cholesky
