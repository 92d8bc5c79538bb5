// The inverses of general, positive definite and triangular matrices.
#include "../checks.h"

namespace inverses {

// `kind` is G for a general matrix, P for a positive definite one and T for a triangle.
template <char kind>
struct Inverse : Problem {
    using Problem::Problem;
    Array& A = matrix("A", n, n);
    Array& ipiv = vector("ipiv", n, Element::Integer);
    Array* X = &A;
    const char diag = c.option("diag", 'N');
    const magma_diag_t unit = diag == 'U' ? MagmaUnit : MagmaNonUnit;
    const Matrices a = prepare();

    int reference() override {
        if (kind == 'G') return lapack("getri", {n, A, A.ld, ipiv, workspace(64 * n), 64 * n + !n});
        if (kind == 'P') return lapack("potri", {uplo_letter, n, A, A.ld});
        return lapack("trtri", {uplo_letter, diag, n, A, A.ld});
    }

    // A stable inverse has a small residual on one side, and the side depends on the method.
    Answer answer(int i) override {
        if (uplo_letter) A.check_outside(i, n, n, uplo_letter);
        Matrix x = X->get(i);
        if (kind != 'G') x = kind == 'P' ? mirrored(x, uplo_letter) : triangle(x, uplo_letter, diag);
        auto error = [&](const Matrix& product) { return relative(product - identity(n), norm(a[i]) * norm(x), n); };
        // A NaN on a unit diagonal is never read, so the answer is then right to be finite.
        if (c.members[i].input == Input::NotANumber && finite(a[i])) return {false, NAN};
        return {finite(x), std::min(error(a[i] * x), error(x * a[i]))};
    }

   private:
    // Leaves LAPACK's factors in A. Those of a singular matrix have a zero on the diagonal.
    Matrices prepare() {
        Matrices matrices = fill(A, kind == 'G' ? General : Positive);
        for (int i = 0; i < count; i++) {
            const Input input = c.members[i].input;
            if (kind == 'G') {
                lapack("getrf", {n, n, A[i], A.ld, ipiv[i]});
            } else if (kind == 'T' || input == Input::Singular) {
                // A unit triangle needs small elements, or its inverse overflows.
                if (diag == 'U') matrices[i] = matrices[i] * (1 / scale_of(input) / (1 << 10));
                for (int j = 0; input == Input::Singular && j < n; j++)
                    matrices[i](j, j) *= matrices[i](j, j).real() > 0;
                A.set(matrices[i], i, uplo_letter);
                matrices[i] = triangle(matrices[i], uplo_letter, diag);
            } else {
                lapack("potrf", {uplo_letter, n, A[i], A.ld});
            }
        }
        return matrices;
    }
};

// src/ztrtri.cpp and src/zlauum.cpp leave one block of Cholesky's size to LAPACK.
Shapes shapes() {
    const int nb = TUNED(potrf_nb, 100);
    return squares_around({0, 6}) + costly({{nb, nb}, {2 * nb + 5, 2 * nb + 5}}) + Shapes{{nb + 1, nb + 1}};
}
const Options triangles = {{"uplo", "LU"}}, diagonals = {{"uplo", "LU"}, {"diag", "NU"}};

Family family([] {
    add<Inverse<'G'>>({"getri_gpu", Device, [] { return shapes() + squares_around({TUNED(getri_nb, 100)}); }},
                      [](auto& p) {
                          Array& work = p.workspace(p.n * TUNED(getri_nb, p.n), Element::Scalar, true);
                          return MAGMA(getri_gpu)(p.n, p.A, p.A.ld, p.ipiv, work, work.m, &p.info);
                      });
    // src/zgetri_outofplace_batched.cpp takes 256 columns at a time. It only reads getrf_batched's `info_array`.
    add<Inverse<'G'>>({"getri_outofplace_batched", Batched | NeverSingular,
                       [] {
                           return squares_around({0, 6, 32}) + costly(squares_around({256}));
                       }},
                      [](auto& p) {
                          p.X = &p.matrix("invA", p.n, p.n);
                          p.reported(0);
                          return MAGMA(getri_outofplace_batched)(p.n, p.A.pointers(), p.A.ld, p.ipiv.pointers(),
                                                                 p.X->pointers(), p.X->ld, p.infos, p.count, queue);
                      });
    add<Inverse<'P'>>({"potri", Host, shapes, triangles},
                      [](auto& p) { return MAGMA(potri)(p.uplo, p.n, p.A, p.A.ld, &p.info); });
    add<Inverse<'P'>>({"potri_gpu", Device, shapes, triangles},
                      [](auto& p) { return MAGMA(potri_gpu)(p.uplo, p.n, p.A, p.A.ld, &p.info); });
    add<Inverse<'T'>>({"trtri", Host, shapes, diagonals},
                      [](auto& p) { return MAGMA(trtri)(p.uplo, p.unit, p.n, p.A, p.A.ld, &p.info); });
    add<Inverse<'T'>>({"trtri_gpu", Device, shapes, diagonals},
                      [](auto& p) { return MAGMA(trtri_gpu)(p.uplo, p.unit, p.n, p.A, p.A.ld, &p.info); });
});

}  // namespace inverses
