// The singular value decomposition.
#include "../checks.h"

namespace svd {

magma_vec_t job(char letter) {
    return letter == 'A' ? MagmaAllVec : letter == 'S' ? MagmaSomeVec : letter == 'O' ? MagmaOverwriteVec : MagmaNoVec;
}

struct Decomposition : Problem {
    using Problem::Problem;
    const int order = std::min(m, n);
    // gesdd has one option for both sides. With O it overwrites A with the vectors of the longer side.
    const char jobz = c.option("jobz");
    const char jobu = c.option("jobu", jobz == 'O' && m < n ? 'S' : jobz),
               jobvt = c.option("jobvt", jobz == 'O' && m >= n ? 'S' : jobz);
    Array &A = matrix("A", m, n), &s = vector("s", order, Element::Real);
    Array &U = matrix("U", m, jobu == 'A' ? m : order), &VT = matrix("VT", jobvt == 'A' ? n : order, n);
    const Matrices a = fill(A, General);

    // The answer is judged against singular values in double precision, so LAPACK only has to give `info`.
    bool is_reference = false;
    int reference() override {
        is_reference = true;
        const int size = 66 * (m + n + 1);
        if (!is_complex())
            return lapack("gesvd", {'N', 'N', m, n, A, A.ld, s, U, U.ld, VT, VT.ld, workspace(size), size});
        return lapack("gesvd", {'N', 'N', m, n, A, A.ld, s, U, U.ld, VT, VT.ld, workspace(size), size,
                                workspace(5 * order, Element::Real)});
    }

    Answer answer(int) override {
        if (is_reference || order == 0) return {true, 0};
        const double scale = 1 / scale_of(c.members[0].input);
        const Matrix values = s.get() * scale, scaled = a[0] * scale, sigma = diagonal_matrix(values);
        if (!finite(values) || !finite(scaled)) return {finite(values), NAN};
        const int longer = std::max(m, n);
        double error = relative(transposed(values - exact(scaled)), norm(scaled), longer);
        const Matrix u = jobu == 'O' ? A.get().block(0, 0, m, order) : U.get(), thin_u = u.block(0, 0, m, order);
        const Matrix v = transposed(jobvt == 'O' ? A.get().block(0, 0, order, n) : VT.get()),
                     thin_v = v.block(0, 0, n, order);
        // One side alone is right if it makes the rows or the columns of A orthogonal, with the right lengths.
        auto side = [&](const Matrix& all, const Matrix& image) {
            return worst({orthogonality(all), relative(transposed(image) * image - sigma * sigma,
                                                       norm(scaled) * norm(transposed(scaled)), longer)});
        };
        if (jobu != 'N') error = worst({error, side(u, transposed(scaled) * thin_u)});
        if (jobvt != 'N') error = worst({error, side(v, scaled * thin_v)});
        if (jobu != 'N' && jobvt != 'N')
            error = worst({error, relative(scaled * thin_v - thin_u * sigma, norm(scaled) * norm(thin_v), longer)});
        if (jobu == 'N' || jobu == 'O') U.check_outside(0, 0, 0);
        if (jobvt == 'N' || jobvt == 'O') VT.check_outside(0, 0, 0);
        return {true, error};
    }

   private:
    Matrix exact(Matrix copy) {
        std::vector<double> values(order), rwork(5 * order);
        Matrix work(m + n, 66), result(order, 1);
        fortran("zgesvd",
                {'N', 'N', m, n, &copy(0), m, &values[0], &work(0), 1, &work(0), 1, &work(0), 66 * (m + n), &rwork[0]});
        result.values.assign(values.begin(), values.end());
        return result;
    }
};

// Both drivers start with QR or LQ once the longer side passes a multiple of the shorter: 1.6 in src/zgesvd.cpp, 11/6
// in src/dgesdd.cpp, and 5/3 and 17/9 in src/zgesdd.cpp. src/zgebrd.cpp leaves the last 128 columns to LAPACK.
Shapes shapes(std::vector<double> ratios) {
    Shapes tall = {{3, 0}, {1, 1}, {6, 1}, {40, 40}, {136, 129}};
    for (double ratio : ratios) tall = tall + Shapes{{int(36 * ratio) - 1, 36}, {int(36 * ratio), 36}};
    Shapes all = tall + costly({{128, 128}, {260, 129}, {129, 260}, {200, 170}});
    for (Shape shape : tall) std::swap(shape.m, shape.n), all.push_back(shape);
    return all;
}
// LAPACK too refuses to overwrite A with both sides.
bool overwrites_twice(const Case& c) { return c.option("jobu") == 'O' && c.option("jobvt") == 'O'; }

Family family([] {
    add<Decomposition>({"gesvd",
                        Host | AnyRank | MayRefuseFar,
                        [] { return shapes({1.6}); },
                        {{"jobu", "NASO"}, {"jobvt", "NASO"}},
                        overwrites_twice},
                       [](auto& p) {
                           return p.with_workspace([&](Array& work, int lwork) {
                               if (!is_complex()) {
                                   return REAL(gesvd)(job(p.jobu), job(p.jobvt), p.m, p.n, p.A, p.A.ld, p.s, p.U,
                                                      p.U.ld, p.VT, p.VT.ld, work, lwork, &p.info);
                               }
                               return COMPLEX(gesvd)(job(p.jobu), job(p.jobvt), p.m, p.n, p.A, p.A.ld, p.s, p.U, p.U.ld,
                                                     p.VT, p.VT.ld, work, lwork,
                                                     p.workspace(5 * p.order, Element::Real), &p.info);
                           });
                       });
    auto divided = [] { return is_complex() ? shapes({5. / 3, 17. / 9}) : shapes({11. / 6}); };
    add<Decomposition>({"gesdd", Host | AnyRank | MayRefuseFar, divided, {{"jobz", "NASO"}}}, [](auto& p) {
        Array& iwork = p.workspace(8 * p.order, Element::Integer);
        // This is the size that src/zgesdd.cpp documents.
        const int lrwork =
            p.order * (p.jobz == 'N' ? 7 : std::max(5 * p.order + 5, 2 * std::max(p.m, p.n) + 2 * p.order + 1));
        return p.with_workspace([&](Array& work, int lwork) {
            if (!is_complex())
                return REAL(gesdd)(job(p.jobz), p.m, p.n, p.A, p.A.ld, p.s, p.U, p.U.ld, p.VT, p.VT.ld, work, lwork,
                                   iwork, &p.info);
            return COMPLEX(gesdd)(job(p.jobz), p.m, p.n, p.A, p.A.ld, p.s, p.U, p.U.ld, p.VT, p.VT.ld, work, lwork,
                                  p.workspace(lrwork, Element::Real), iwork, &p.info);
        });
    });
});

}  // namespace svd
