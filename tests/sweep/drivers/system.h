// A linear system A X = B, which the families of solvers share.
#pragma once

#include "../checks.h"

// The shapes that every solver meets, besides those at its own switches.
inline Shapes small_systems() { return {{0, 0, 1}, {1, 1, 1}, {2, 2, 3}, {5, 5, 1}, {9, 9, 35}}; }

template <unsigned structure>
struct System : Problem {
    using Problem::Problem;
    Array& A = matrix("A", n, n);
    Array& B = matrix("B", n, k);
    Array& ipiv = vector("ipiv", n, Element::Integer);
    Array* X = &B;
    const Matrices a = fill(A, structure), b = right_sides();

    // For a solver that leaves B as it is.
    Array& separate_x() { return *(X = &matrix("X", n, k)); }

    // Factors each matrix with LAPACK, for a routine that only solves.
    void factor() {
        for (int i = 0; i < count; i++) {
            if (structure == Positive)
                lapack("potrf", {uplo_letter, n, A[i], A.ld});
            else
                lapack("getrf", {n, n, A[i], A.ld, ipiv[i]});
        }
    }

    int reference() override {
        if (structure == Positive) return lapack("posv", {uplo_letter, n, k, A, A.ld, B, B.ld});
        if (structure == Hermitian) {
            return lapack("sysv|hesv", {uplo_letter, n, k, A, A.ld, ipiv, B, B.ld, workspace(64 * n), 64 * n + !n});
        }
        // LAPACK has no solvers without pivoting. Its LU finds the same first zero pivot in a dominant matrix.
        Array& full = host_matrix("A", n, n);
        full.set(a[0]);
        if (int zero = lapack("getrf", {n, n, full, full.ld, ipiv})) return zero;
        return lapack("getrs", {trans_letter, n, k, full, full.ld, ipiv, B, B.ld});
    }

    Answer answer(int i) override {
        if (uplo_letter) A.check_outside(i, n, n, uplo_letter);
        if (X != &B && norm(B.get(i) - b[i]) != 0) throw Failure{"changed B"};
        const Matrix x = X->get(i);
        return {finite(x), solution_error(transposed(a[i], trans_letter), x, b[i])};
    }

   private:
    Matrices right_sides() {
        Matrices sides;
        for (int i = 0; i < count; i++) {
            // The option `sides` makes B alone tiny or huge, which matters to a solver that narrows the precision.
            Member member = c.members[i];
            if (member.input == Input::Ordinary && c.option("sides") == 'T') member.input = Input::Tiny;
            if (member.input == Input::Ordinary && c.option("sides") == 'H') member.input = Input::Huge;
            sides.push_back(companion(member, n, k));
            B.set(sides[i], i);
        }
        return sides;
    }
};

// Batched LU and Cholesky solvers switch at 32 (one warp), at 60 (magmablas/zgesv_batched_small.cu) and at their block
// size, 128. They have other code for one right-hand side.
inline Shapes batched_systems() {
    return small_systems() + squares_around({32}, 1) + squares_around({32}, 3) + costly(squares_around({60}, 1)) +
           costly({{128, 128, 2}, {129, 129, 1}, {129, 129, 2}, {257, 257, 1}});
}
