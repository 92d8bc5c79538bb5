// Least squares, with and without equality constraints.
#include <algorithm>

#include "../checks.h"

namespace least_squares {

// How far x is from minimising |a x - b|, as LAPACK's tests measure it. The matrices have to be near 1 in size.
double gradient(const Matrix& a, const Matrix& x, const Matrix& b) {
    return relative(transposed(a) * (a * x - b), norm(transposed(a)) * (norm(a) * norm(x) + norm(b)),
                    std::max(a.m, a.n));
}

struct Fit : Problem {
    explicit Fit(const Case& c) : Problem(c) { B.set(b); }
    Array& A = matrix("A", m, n);
    Array& B = matrix("B", std::max(m, n), k);
    Array* X = &B;
    const Matrices a = fill(A, General);
    const Matrix b = companion(c.members[0], trans_letter == 'N' ? m : n, k);

    int reference() override {
        const char letter = trans_letter == 'N' || is_complex() ? trans_letter : 'T';
        const int size = 66 * (m + n + k + 66);
        // LAPACK answers a matrix of zeros with x = 0, before it looks at the rank. MAGMA reports the rank.
        if (norm(a[0]) == 0) return std::min({m, n, 1});
        return lapack("gels", {letter, m, n, k, A, A.ld, B, B.ld, workspace(size), size});
    }

    Answer answer(int) override {
        const double scale = 1 / scale_of(c.members[0].input);
        const Matrix op = transposed(a[0], trans_letter) * scale, x = X->get().block(0, 0, op.n, k);
        return {finite(x), op.m > op.n ? gradient(op, x, b * scale) : solution_error(op, x, b * scale)};
    }
};

// Minimises |A x - c| subject to B x = d, where B has k rows.
struct Constrained : Problem {
    explicit Constrained(const Case& c) : Problem(c) {
        // A column of zeros in A is harmless alone, so a singular case also has a row of zeros in B.
        for (int j = 0; c.members[0].input == Input::Singular && j < n; j++) {
            for (int i = 0; i < k; i++) b(i, j) *= i != 0;
        }
        B.set(b), C.set(sides.block(0, 0, m, 1)), D.set(sides.block(m, 0, k, 1));
    }
    Array &A = matrix("A", m, n), &B = matrix("B", k, n);
    Array &C = vector("c", m), &D = vector("d", k), &X = vector("x", n);
    const Matrices a = fill(A, General);
    Matrix b = companion({0, 0, c.members[0].input, c.members[0].seed + 1}, k, n);
    const Matrix sides = companion(c.members[0], m + k, 1);

    int reference() override {
        const int size = 66 * (m + n + k + 66);
        return lapack("gglse", {m, n, k, A, A.ld, B, B.ld, C, D, X, workspace(size), size});
    }

    // x has to meet the constraints, and the gradient has to vanish in the null space of B.
    Answer answer(int) override {
        const double scale = 1 / scale_of(c.members[0].input);
        const Matrix x = X.get(), scaled = a[0] * scale, residual = scaled * x - sides.block(0, 0, m, 1) * scale;
        // With as many constraints as unknowns, A does not matter, and neither does a NaN in it.
        if (k == n && !finite(scaled)) return {false, NAN};
        if (!finite(x) || n == 0) return {finite(x), 0};
        Matrix q(n, n), tau(n, 1), work(n, 64);
        const Matrix rows = transposed(b);
        std::copy(rows.values.begin(), rows.values.end(), q.values.begin());
        fortran("zgeqrf", {n, k, &q(0), n, &tau(0), &work(0), 64 * n});
        fortran("zungqr", {n, n, k, &q(0), n, &tau(0), &work(0), 64 * n});
        const Matrix projected = transposed(scaled * q.block(0, k, n, n - k)) * residual;
        const double size = norm(transposed(scaled)) * (norm(scaled) * norm(x) + norm(residual));
        return {true, worst({solution_error(b, x, sides.block(m, 0, k, 1)), relative(projected, size, m + n)})};
    }
};

// src/zgeqrf_gpu.cpp leaves its last block to LAPACK, and src/zgeqrf.cpp four blocks. src/zgels_gpu.cpp sizes its
// workspace differently for more right-hand sides than a block has columns.
Shapes shapes() {
    const int nb = TUNED(geqrf_nb, 100, 100);
    return {{0, 0, 1},
            {1, 1, 1},
            {7, 1, 2},
            {5, 5, 1},
            {4, 9, 1},
            {20, 9, nb + 5},
            {8, 2, 3 * nb * nb},
            {nb + 9, nb, 1},
            {nb + 1, nb + 1, nb + 5},
            {3 * nb, 2 * nb + 1, 1},
            {4 * nb, 4 * nb, 2},
            {5 * nb, 4 * nb + 1, 3}};
}
// MAGMA documents that it solves only systems with no transpose and at least as many rows as columns.
bool unimplemented(const Case& c) { return c.option("trans", 'N') != 'N' || c.shape.m < c.shape.n; }
Shapes constrained() {
    const int nb = TUNED(geqrf_nb, 100, 100);
    return {{1, 1, 1},
            {6, 4, 0},
            {6, 4, 2},
            {6, 4, 4},
            {3, 7, 5},
            {nb + 9, nb + 4, nb},
            {nb + 9, nb + 4, nb + 1},
            {5 * nb, 4 * nb + 1, 7}};
}

#define GELS(name)                                                                                      \
    [](auto& p) {                                                                                       \
        return p.with_workspace([&](Array& work, int lwork) {                                           \
            return MAGMA(name)(p.trans, p.m, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, work, lwork, &p.info); \
        });                                                                                             \
    }

template <class Function>
int mixed(Function function, Fit& p) {
    Array& X = *(p.X = &p.matrix("X", p.n, p.k));
    magma_int_t iterations;
    return function(p.m, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, X, X.ld, &iterations, &p.info);
}

Family family([] {
    // The other inputs would be spent on calls that are refused, so the transpose gets a short list of its own.
    auto one = [] { return costly({{5, 5, 1}}); };
    for (Driver driver :
         {Driver{"", Host, shapes, {}, unimplemented}, Driver{"", Host, one, {{"trans", "C"}}, unimplemented}}) {
        driver.name = "gels", add<Fit>(driver, GELS(gels));
        driver.traits = Device;
        driver.name = "gels_gpu", add<Fit>(driver, GELS(gels_gpu));
        driver.name = "gels3_gpu", add<Fit>(driver, GELS(gels3_gpu));
    }
    auto few_sides = [] {
        return Shapes{{0, 0, 1}, {1, 1, 1}, {5, 5, 1}, {4, 9, 1}, {20, 9, 3}, {33, 33, 40}, {90, 65, 2}};
    };
    add<Fit>({"=dsgeqrsv_gpu", Device, few_sides, {}, unimplemented},
             [](auto& p) { return mixed(EXACTLY(dsgeqrsv_gpu), p); });
    add<Fit>({"=zcgeqrsv_gpu", Device, few_sides, {}, unimplemented},
             [](auto& p) { return mixed(EXACTLY(zcgeqrsv_gpu), p); });
    add<Constrained>({"gglse", Host | MayRefuseFar, constrained}, [](auto& p) {
        return p.with_workspace([&](Array& work, int lwork) {
            return MAGMA(gglse)(p.m, p.n, p.k, p.A, p.A.ld, p.B, p.B.ld, p.C, p.D, p.X, work, lwork, &p.info);
        });
    });
});

}  // namespace least_squares
