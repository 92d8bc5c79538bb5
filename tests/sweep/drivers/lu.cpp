// LU: the factorisations, and the solvers that use them.
#include "system.h"

namespace lu {

template <unsigned structure>
struct Factors : Problem {
    using Problem::Problem;
    Array& A = matrix("A", m, n);
    Array& ipiv = vector("ipiv", std::min(m, n), Element::Integer);
    const Matrices a = fill(A, structure);

    int reference() override { return lapack("getrf", {m, n, A, A.ld, ipiv}); }

    Answer answer(int i) override {
        const int rows = a[i].m, columns = a[i].n, order = std::min(rows, columns);
        A.check_outside(i, rows, columns);
        const Matrix both = A.get(i).block(0, 0, rows, columns), pivots = ipiv.get(i);
        if (!finite(both)) return {false, NAN};
        const Matrix l = triangle(both.block(0, 0, rows, order), 'L', 'U');
        Matrix swapped = a[i];
        for (int row = 0; structure == General && row < order; row++) {
            const int other = pivots(row).real() - 1;
            if (other < row || other >= rows) throw Failure{"ipiv names a row that it cannot have swapped"};
            for (int j = 0; j < columns; j++) std::swap(swapped(row, j), swapped(other, j));
        }
        // A complex pivot is chosen by |re| + |im|, so an element of L may reach the root of 2.
        for (Number value : l.values) {
            if (structure == General && std::norm(value) > 2.001) throw Failure{"a pivot was not the largest"};
        }
        return {true, relative(l * triangle(both.block(0, 0, order, columns), 'U') - swapped, norm(a[i]), order)};
    }
};
using Pivoted = Factors<General>;
using Unpivoted = Factors<Dominant>;

Shapes small() { return {{0, 3}, {3, 0}, {1, 1}, {1, 7}, {7, 1}, {5, 5}, {9, 20}, {20, 9}}; }
int nb() { return TUNED(getrf_nb, 100, 100); }
// src/zgetrf.cpp leaves two blocks to LAPACK, and src/zgetrf_gpu.cpp four. Both transpose in place unless the matrix
// is far from square.
Shapes hybrid() {
    return small() + shapes_around({2 * nb(), 4 * nb()}) + costly({{12 * nb(), 5 * nb()}, {5 * nb(), 12 * nb()}});
}
// src/zgetf2_native.cpp recurses down to 32 columns, and src/zgetrf_gpu.cpp transposes past four blocks. The panel's
// kernel takes up to ?GETF2_FUSED_MAX_M rows, which control/batched_kernel_param.h defines.
Shapes native() {
    const int blocked = 4 * TUNED(getrf_native_nb, 100, 100);
    const int tall = precision == 's' ? 40960 : precision == 'd' ? 23552 : precision == 'c' ? 10240 : 7168;
    return small() + shapes_around({32}) +
           costly({{blocked, blocked}, {blocked + 1, blocked + 1}, {tall, 3}, {tall + 1, 9}});
}
// src/zgetrf_batched.cpp has one kernel for squares up to 32, and blocks of 128. src/zgetf2_batched.cpp narrows its
// panels past 512 rows, and has other kernels past 1,024.
Shapes batched() {
    return small() + shapes_around({32}) + Shapes{{16, 16}, {17, 17}} + costly(shapes_around({128})) +
           costly({{512, 33}, {513, 33}, {1024, 9}, {1025, 9}});
}
// control/get_batched_crossover.cpp changes the block size at 192 and 384 rows.
Shapes variable() { return batched() + costly({{192, 70}, {193, 70}, {384, 70}, {385, 130}}); }

Family factorisations([] {
    add<Pivoted>({"getrf", Host, hybrid}, [](auto& p) { return MAGMA(getrf)(p.m, p.n, p.A, p.A.ld, p.ipiv, &p.info); });
    // MAGMA_NGR_NB limits the columns that are on the device at once, as a lack of memory would.
    add<Pivoted>({"getrf_m", Host, hybrid, {{"fits", "YN"}}}, [](auto& p) {
        if (p.c.option("fits") == 'N') setenv("MAGMA_NGR_NB", std::to_string(2 * nb()).c_str(), 1);
        return MAGMA(getrf_m)(1, p.m, p.n, p.A, p.A.ld, p.ipiv, &p.info);
    });
    add<Pivoted>({"getrf_gpu", Device, hybrid},
                 [](auto& p) { return MAGMA(getrf_gpu)(p.m, p.n, p.A, p.A.ld, p.ipiv, &p.info); });
    add<Pivoted>({"getrf_native", Device, native},
                 [](auto& p) { return MAGMA(getrf_native)(p.m, p.n, p.A, p.A.ld, p.ipiv, &p.info); });
    add<Pivoted>({"getrf_batched", Batched, batched}, [](auto& p) {
        return MAGMA(getrf_batched)(p.m, p.n, p.A.pointers(), p.A.ld, p.ipiv.pointers(), p.infos, p.count, queue);
    });
    add<Pivoted>({"getrf_vbatched", VariableSizes, variable}, [](auto& p) {
        return MAGMA(getrf_vbatched)(p.sizes(&Member::m), p.sizes(&Member::n), p.A.pointers(), p.repeated(p.A.ld),
                                     p.ipiv.pointers(), p.infos, p.count, queue);
    });
    // src/zgetrf_nopiv.cpp has blocks of 128.
    add<Unpivoted>({"getrf_nopiv", Host, [] { return small() + shapes_around({128}); }},
                   [](auto& p) { return MAGMA(getrf_nopiv)(p.m, p.n, p.A, p.A.ld, &p.info); });
    add<Unpivoted>({"getrf_nopiv_gpu", Device,
                    [] {
                        return small() + shapes_around({nb(), 2 * nb()});
                    }},
                   [](auto& p) { return MAGMA(getrf_nopiv_gpu)(p.m, p.n, p.A, p.A.ld, &p.info); });
    add<Unpivoted>({"getrf_nopiv_batched", Batched, batched}, [](auto& p) {
        return MAGMA(getrf_nopiv_batched)(p.m, p.n, p.A.pointers(), p.A.ld, p.infos, p.count, queue);
    });
});

using Solve = System<General>;
using SolveUnpivoted = System<Dominant>;
Shapes systems() { return small_systems() + squares_around({nb()}, 1) + squares_around({4 * nb()}, 3); }
// The butterflies work on quarters of the matrix, in blocks of 32 (magmablas/zgerbt_kernels.cu).
Shapes butterflies() {
    return small_systems() + squares_around({3}, 2) + squares_around({6}, 1) + squares_around({64}, 2);
}
const Options transposes = {{"trans", "NTC"}};

Family solvers([] {
    add<Solve>({"gesv", Host, systems},
               [](auto& p) { return MAGMA(gesv)(p.n, p.k, p.A, p.A.ld, p.ipiv, p.B, p.B.ld, &p.info); });
    add<Solve>({"gesv_gpu", Device, systems},
               [](auto& p) { return MAGMA(gesv_gpu)(p.n, p.k, p.A, p.A.ld, p.ipiv, p.B, p.B.ld, &p.info); });
    add<Solve>({"getrs_gpu", Device | NeverSingular, systems, transposes}, [](auto& p) {
        p.factor();
        return MAGMA(getrs_gpu)(p.trans, p.n, p.k, p.A, p.A.ld, p.ipiv, p.B, p.B.ld, &p.info);
    });
    add<Solve>({"gesv_batched", Batched, batched_systems}, [](auto& p) {
        return MAGMA(gesv_batched)(p.n, p.k, p.A.pointers(), p.A.ld, p.ipiv.pointers(), p.B.pointers(), p.B.ld, p.infos,
                                   p.count, queue);
    });
    add<Solve>({"getrs_batched", Batched | NeverSingular, batched_systems, transposes}, [](auto& p) {
        p.factor();
        return p.reported(MAGMA(getrs_batched)(p.trans, p.n, p.k, p.A.pointers(), p.A.ld, p.ipiv.pointers(),
                                               p.B.pointers(), p.B.ld, p.count, queue));
    });
    add<SolveUnpivoted>({"gesv_nopiv_gpu", Device, systems},
                        [](auto& p) { return MAGMA(gesv_nopiv_gpu)(p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info); });
    add<SolveUnpivoted>({"getrs_nopiv_gpu", Device | NeverSingular, systems, transposes}, [](auto& p) {
        MAGMA(getrf_nopiv_gpu)(p.n, p.n, p.A, p.A.ld, &p.info);
        return MAGMA(getrs_nopiv_gpu)(p.trans, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info);
    });
    add<SolveUnpivoted>({"gesv_nopiv_batched", Batched, batched_systems}, [](auto& p) {
        return MAGMA(gesv_nopiv_batched)(p.n, p.k, p.A.pointers(), p.A.ld, p.B.pointers(), p.B.ld, p.infos, p.count,
                                         queue);
    });
    add<SolveUnpivoted>({"getrs_nopiv_batched", Batched | NeverSingular, batched_systems, transposes}, [](auto& p) {
        MAGMA(getrf_nopiv_batched)(p.n, p.n, p.A.pointers(), p.A.ld, p.infos, p.count, queue);
        return MAGMA(getrs_nopiv_batched)(p.trans, p.n, p.k, p.A.pointers(), p.A.ld, p.B.pointers(), p.B.ld, p.infos,
                                          p.count, queue);
    });
    add<SolveUnpivoted>({"gesv_rbt", Host | HidesZeroPivots, butterflies, {{"refine", "NY"}}}, [](auto& p) {
        const magma_bool_t refine = p.c.option("refine") == 'Y' ? MagmaTrue : MagmaFalse;
        return MAGMA(gesv_rbt)(refine, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, &p.info);
    });
    add<SolveUnpivoted>({"gesv_rbt_batched", Batched | HidesZeroPivots, butterflies}, [](auto& p) {
        return MAGMA(gesv_rbt_batched)(p.n, p.k, p.A.pointers(), p.A.ld, p.B.pointers(), p.B.ld, p.infos, p.count,
                                       queue);
    });
});

}  // namespace lu
