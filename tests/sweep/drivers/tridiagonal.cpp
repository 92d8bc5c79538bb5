// The reduction to tridiagonal form. Below order 3,000 it is LAPACK's (src/zhetrd.cpp), so the eigensolvers' own cases
// never reach MAGMA's code. It is checked here on one vector, which costs far less than all the eigenvectors would.
#include "../checks.h"

namespace tridiagonal {

struct Reduction : Problem {
    using Problem::Problem;
    Array &A = matrix("A", n, n), &tau = vector("tau", n - 1);
    Array &d = vector("d", n, Element::Real), &e = vector("e", n - 1, Element::Real);
    const Matrices a = fill(A, Hermitian);

    // LAPACK's reduction cannot fail, so there is no need to run it.
    bool is_reference = false;
    int reference() override { return is_reference = true, 0; }

    Answer answer(int) override {
        if (is_reference) return {true, 0};
        A.check_outside(0, n, n, uplo_letter);
        Matrix reflectors = A.get(), scalars = tau.get(), work(64, 66);
        auto times_q = [&](Matrix x, char trans) {
            fortran("zunmtr", {'L', uplo_letter, trans, n, 1, &reflectors(0), n, &scalars(0), &x(0), n, &work(0), 1});
            return x;
        };
        const Matrix x = companion(c.members[0], n, 1), y = times_q(x, 'C'), diagonal = d.get(), beside = e.get();
        Matrix product(n, 1);
        for (int i = 0; i < n; i++) {
            product(i) =
                diagonal(i) * y(i) + (i > 0 ? beside(i - 1) * y(i - 1) : 0) + (i + 1 < n ? beside(i) * y(i + 1) : 0);
        }
        const Matrix expected = a[0] * x;
        return {finite(product), relative(times_q(product, 'N') - expected, norm(expected), n)};
    }
};

Shapes shapes() { return costly({{300, 300}, {3000, 3000}}); }

Family family([] {
    for (const char* uplo : {"L", "U"}) {
        add<Reduction>({"sytrd|hetrd", Host | NeverSingular, shapes, {{"uplo", uplo}}}, [](auto& p) {
            return p.with_workspace([&](Array& work, int lwork) {
                return EITHER(sytrd, hetrd)(p.uplo, p.n, p.A, p.A.ld, p.d, p.e, p.tau, work, lwork, &p.info);
            });
        });
        add<Reduction>({"sytrd_gpu|hetrd_gpu", Device | NeverSingular, shapes, {{"uplo", uplo}}}, [](auto& p) {
            Array& wA = p.host_matrix("wA", p.n, p.n);
            return p.with_workspace([&](Array& work, int lwork) {
                return EITHER(sytrd_gpu, hetrd_gpu)(p.uplo, p.n, p.A, p.A.ld, p.d, p.e, p.tau, wA, wA.ld, work, lwork,
                                                    &p.info);
            });
        });
    }
});

}  // namespace tridiagonal
