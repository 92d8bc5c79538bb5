// Eigenvalues of general matrices.
#include <algorithm>

#include "../checks.h"

namespace eigen_general {

struct Eigen : Problem {
    using Problem::Problem;
    const char left = c.option("jobvl"), right = c.option("jobvr");
    Array &A = matrix("A", n, n), &VL = matrix("VL", n, n), &VR = matrix("VR", n, n);
    Array &w = vector("w", n), &wi = vector("wi", n);
    const Matrices a = fill(A, General);

    int reference() override { return solve(left, right); }

    template <class Real, class Complex>
    int call(AnyRoutine<Real, Complex> routine) {
        const magma_vec_t jobvl = left == 'V' ? MagmaVec : MagmaNoVec, jobvr = right == 'V' ? MagmaVec : MagmaNoVec;
        return with_workspace([&](Array& work, int lwork) {
            if (!is_complex())
                return Real{routine.name}(jobvl, jobvr, n, A, A.ld, w, wi, VL, VL.ld, VR, VR.ld, work, lwork, &info);
            return Complex{routine.name}(jobvl, jobvr, n, A, A.ld, w, VL, VL.ld, VR, VR.ld, work, lwork,
                                         workspace(2 * n, Element::Real), &info);
        });
    }

    Answer answer(int) override {
        const Matrix found = values();
        if (!finite(found) || !finite(a[0])) return {finite(found), NAN};
        return {true, worst({distance_from_lapack(found), vector_error(right, VR, a[0], diagonal_matrix(found)),
                             vector_error(left, VL, transposed(a[0]), transposed(diagonal_matrix(found)))})};
    }

   private:
    int solve(char jobvl, char jobvr) {
        const int size = 130 * (n + 66);
        if (!is_complex())
            return lapack("geev", {jobvl, jobvr, n, A, A.ld, w, wi, VL, VL.ld, VR, VR.ld, workspace(size), size});
        return lapack("geev", {jobvl, jobvr, n, A, A.ld, w, VL, VL.ld, VR, VR.ld, workspace(size), size,
                               workspace(2 * n, Element::Real)});
    }

    Matrix values() {
        Matrix found = w.get(), imaginary = wi.get();
        for (int i = 0; !is_complex() && i < n; i++) found(i).imag(imaginary(i).real());
        return found;
    }

    // Pairs each of LAPACK's eigenvalues with the nearest one that is still free.
    double distance_from_lapack(Matrix found) {
        Eigen theirs(c);
        theirs.solve('N', 'N');
        Matrix distances = transposed(theirs.values(), 'T');
        for (Number& value : distances.values) {
            auto nearest = std::min_element(found.values.begin(), found.values.end(),
                                            [&](Number x, Number y) { return abs(x - value) < abs(y - value); });
            value -= *nearest;
            found.values.erase(nearest);
        }
        return relative(distances, norm(a[0]), n);
    }

    // A real routine stores the vector of a complex pair in two columns. Every vector has length 1.
    double vector_error(char job, Array& array, const Matrix& op, const Matrix& lambda) {
        if (job == 'N') return array.check_outside(0, 0, 0), 0;
        Matrix v = array.get(), lengths(1, n), imaginary = wi.get();
        for (int j = 0; j < n; j++) {
            for (int i = 0; !is_complex() && imaginary(j).real() > 0 && j + 1 < n && i < n; i++) {
                v(i, j).imag(v(i, j + 1).real());
                v(i, j + 1) = conj(v(i, j));
            }
            lengths(0, j) = -1;
            for (int i = 0; i < n; i++) lengths(0, j) += std::norm(v(i, j));
        }
        return worst({relative(lengths, 1, n), relative(op * v - v * lambda, norm(op) * norm(v), n)});
    }
};

// src/zgehrd.cpp leaves its last block to LAPACK, and src/ztrevc3_mt.cpp transforms a block of vectors at a time.
Shapes shapes() {
    const int nb = TUNED(gehrd_nb, 100);
    return squares_around({0, 2, nb, 2 * nb}) + Shapes{{nb + 2, nb + 2}} + costly({{150, 150}});
}
const Options jobs = {{"jobvl", "NV"}, {"jobvr", "NV"}};

Family family([] {
    add<Eigen>({"geev", Host, shapes, jobs}, [](auto& p) { return p.call(MAGMA(geev)); });
    add<Eigen>({"geev_m", Host, shapes, jobs}, [](auto& p) { return p.call(MAGMA(geev_m)); });
});

}  // namespace eigen_general
