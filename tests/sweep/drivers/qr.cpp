// The factorisations QR, LQ and QL, and QR with column pivoting.
#include <algorithm>

#include "../checks.h"

namespace qr {

// `kind` is R for QR, L for LQ, Q for QL and P for QR with pivoting.
template <char kind>
struct Factors : Problem {
    explicit Factors(const Case& c) : Problem(c) {
        Matrix marks(n, 1);
        for (int j = 0; c.option("fixed") == 'Y' && j < n; j++) marks(j) = j % 7 == 2, fixed += j % 7 == 2;
        jpvt.set(marks);
    }
    const int order = std::min(m, n);
    Array& A = matrix("A", m, n);
    Array& tau = vector("tau", order, Element::Scalar, kind == 'P' && c.has(Device));
    Array& jpvt = vector("jpvt", n, Element::Integer);
    const Matrices a = fill(A, General);
    int fixed = 0;

    int reference() override {
        const int size = 66 * (m + n + 1);
        if (kind != 'P') {
            return lapack(kind == 'R'   ? "geqrf"
                          : kind == 'L' ? "gelqf"
                                        : "geqlf",
                          {m, n, A, A.ld, tau, workspace(size), size});
        }
        if (!is_complex()) return lapack("geqp3", {m, n, A, A.ld, jpvt, tau, workspace(size), size});
        return lapack("geqp3", {m, n, A, A.ld, jpvt, tau, workspace(size), size, workspace(2 * n, Element::Real)});
    }

    Answer answer(int i) override {
        if (order == 0) return {true, 0};
        Matrix both = A.get(i), scalars = tau.get(i), original = a[i];
        if (!finite(both) || !finite(scalars)) return {false, NAN};
        // LQ is the QR of the conjugate transpose, and QL that of the matrix turned by half a circle.
        if (kind == 'L') both = transposed(both), original = transposed(original);
        for (Matrix* each : {&both, &scalars, &original}) {
            if (kind == 'Q') std::reverse(each->values.begin(), each->values.end());
        }
        Matrix q = both.block(0, 0, both.m, order), work(order, 64);
        fortran("zungqr", {q.m, order, order, &q(0), q.m, &scalars(0), &work(0), 64 * order});
        const Matrix r = triangle(both.block(0, 0, order, both.n), 'U');
        if (kind == 'P') original = pivoted(r);
        return {true, worst({orthogonality(q), relative(q * r - original, norm(original), both.m)})};
    }

   private:
    // Returns A P. The rank shows in R only if the fixed columns come first, and the diagonal falls after them.
    Matrix pivoted(const Matrix& r) {
        Matrix permutation(n, n);
        for (int j = 0; j < n; j++) {
            const int column = jpvt.integer(j) - 1;
            if (column < 0 || column >= n || norm(permutation.block(column, 0, 1, n)))
                throw Failure{"jpvt is no permutation"};
            if (fixed && (j < fixed) != (column % 7 == 2)) throw Failure{"the fixed columns are not first"};
            permutation(column, j) = 1;
            // The norms that choose a pivot are updated by subtraction, so they are only accurate to a few percent.
            if (j > fixed && j < order && abs(r(j, j)) > 1.1 * abs(r(j - 1, j - 1)) + m * epsilon() * norm(r)) {
                throw Failure{"R's diagonal grows at column " + std::to_string(j) + ", so it does not show the rank"};
            }
        }
        return a[0] * permutation;
    }
};

Shapes small() { return {{0, 3}, {3, 0}, {1, 1}, {1, 7}, {7, 1}, {5, 5}, {9, 20}, {20, 9}}; }
int nb() { return TUNED(geqrf_nb, 100, 100); }
// These routines leave their last block to LAPACK, and look one block ahead.
Shapes blocked() { return small() + shapes_around({nb(), 2 * nb()}) + Shapes{{nb() + 2, 5 * nb()}}; }
// src/zgeqrf.cpp leaves four blocks to LAPACK.
Shapes on_host() { return small() + shapes_around({4 * nb()}); }
Shapes with_pivoting() {
    const int nb = TUNED(geqp3_nb, 100, 100);
    return small() + shapes_around({nb}) + costly({{2 * nb + 20, 2 * nb + 15}});
}
// src/zgeqrf_batched.cpp fuses narrow matrices, by a table in control/geqrf_batched_panel_decision.h, and otherwise
// takes panels of 32. A panel is in registers up to 1,024 rows (magmablas/zgeqr2_batched_fused_reg*.cu).
Shapes batched() {
    return small() + Shapes{{32, 32}, {33, 33}} + costly({{70, 33}, {33, 70}, {130, 130}, {270, 260}}) +
           costly({{384, 9}, {385, 9}, {768, 9}, {769, 9}, {1024, 9}, {1025, 9}, {1025, 40}});
}

#define ON_HOST(name, ...)                                                                      \
    [](auto& p) {                                                                               \
        return p.with_workspace([&](Array& work, int lwork) {                                   \
            return MAGMA(name)(__VA_ARGS__ p.m, p.n, p.A, p.A.ld, p.tau, work, lwork, &p.info); \
        });                                                                                     \
    }
#define ONE_GPU 1,

Family family([] {
    add<Factors<'R'>>({"geqrf", Host | AnyRank, on_host}, ON_HOST(geqrf, ));
    add<Factors<'R'>>({"geqrf_ooc", Host | AnyRank, on_host}, ON_HOST(geqrf_ooc, ));
    add<Factors<'R'>>({"geqrf_m", Host | AnyRank, blocked}, ON_HOST(geqrf_m, ONE_GPU));
    add<Factors<'R'>>({"geqrf2_gpu", Device | AnyRank, blocked},
                      [](auto& p) { return MAGMA(geqrf2_gpu)(p.m, p.n, p.A, p.A.ld, p.tau, &p.info); });
    add<Factors<'R'>>({"geqrf_batched", Batched | AnyRank, batched}, [](auto& p) {
        return MAGMA(geqrf_batched)(p.m, p.n, p.A.pointers(), p.A.ld, p.tau.pointers(), p.infos, p.count, queue);
    });
    add<Factors<'L'>>({"gelqf", Host | AnyRank, blocked}, ON_HOST(gelqf, ));
    add<Factors<'L'>>({"gelqf_gpu", Device | AnyRank, blocked}, ON_HOST(gelqf_gpu, ));
    add<Factors<'Q'>>({"geqlf", Host | AnyRank, blocked}, ON_HOST(geqlf, ));
    add<Factors<'P'>>({"geqp3", Host | AnyRank, with_pivoting, {{"fixed", "NY"}}}, [](auto& p) {
        return p.with_workspace([&](Array& work, int lwork) {
            if (!is_complex()) return REAL(geqp3)(p.m, p.n, p.A, p.A.ld, p.jpvt, p.tau, work, lwork, &p.info);
            return COMPLEX(geqp3)(p.m, p.n, p.A, p.A.ld, p.jpvt, p.tau, work, lwork,
                                  p.workspace(2 * p.n, Element::Real), &p.info);
        });
    });
    add<Factors<'P'>>({"geqp3_gpu", Device | AnyRank, with_pivoting, {{"fixed", "NY"}}}, [](auto& p) {
        const int lwork = (p.n + 1) * TUNED(geqp3_nb, p.m, p.n) + (is_complex() ? 0 : 2 * p.n);
        Array& work = p.workspace(lwork, Element::Scalar, true);
        if (!is_complex()) return REAL(geqp3_gpu)(p.m, p.n, p.A, p.A.ld, p.jpvt, p.tau, work, lwork, &p.info);
        return COMPLEX(geqp3_gpu)(p.m, p.n, p.A, p.A.ld, p.jpvt, p.tau, work, lwork, nullptr, &p.info);
    });
});

}  // namespace qr
