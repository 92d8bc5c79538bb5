// Forming and applying the Q of QR, LQ, QL and RQ. Q is made of k reflectors, and C has m rows and n columns.
#include "../checks.h"

namespace reflectors {

// `kind` is the end of LAPACK's name: qr, lq, ql or rq. Q is formed in A if the case has no `side`.
template <char first, char second>
struct Reflectors : Problem {
    explicit Reflectors(const Case& c) : Problem(c) {
        Member member = c.members[0];
        member.m = by_rows ? k : order, member.n = by_rows ? order : k;
        A.set(a = generate(member, General));
        if (side_letter) C.set(original = companion({m, n, Input::Ordinary, member.seed}, m, n));
    }
    const std::string kind = {first, second};
    const bool by_rows = second == 'q';
    const char side_letter = c.option("side");
    const magma_side_t side = side_letter == 'L' ? MagmaLeft : MagmaRight;
    const int order = side_letter == 'R' || (!side_letter && by_rows) ? n : m;
    // MAGMA's real routines take MagmaTrans, and its complex ones MagmaConjTrans.
    const magma_trans_t op = trans == MagmaNoTrans || is_complex() ? trans : MagmaTrans;
    Array& A = side_letter ? matrix("A", by_rows ? k : order, by_rows ? order : k) : matrix("A", m, n);
    Array& C = side_letter ? matrix("C", m, n) : A;
    Array& tau = vector("tau", k);
    Matrix a, original;

    // LAPACK gets a packed copy, because it cannot follow a row of a far matrix.
    void factor() {
        Array packed("A", Element::Scalar, false, A.m, A.n, 0, 1, false);
        packed.set(A.get());
        lapack(("ge" + kind + "f").c_str(),
               {a.m, a.n, packed, packed.ld, tau, workspace(64 * order), 64 * order + !order});
        A.set(packed.get());
    }

    // Factors with MAGMA, for the routines that need its triangular factors. The size is the one that they document.
    Array& factor_on_gpu(Array& dA, int& nb) {
        nb = TUNED(geqrf_nb, order, k);
        const int width = side_letter == 'R' ? m : n;
        Array& dT = workspace((2 * std::max(k, side_letter ? 0 : n) + (std::max(k, width) + 31) / 32 * 32) * nb,
                              Element::Scalar, true);
        MAGMA(geqrf_gpu)(order, k, dA, dA.ld, tau, dT, &info);
        return dT;
    }

    int reference() override {
        factor();
        const int size = 64 * (m + n + 66);
        if (!side_letter)
            return lapack(("org" + kind + "|ung" + kind).c_str(), {m, n, k, A, A.ld, tau, workspace(size), size});
        const char letter = op == MagmaTrans ? 'T' : trans_letter;
        return lapack(("orm" + kind + "|unm" + kind).c_str(),
                      {side_letter, letter, m, n, k, A, A.ld, tau, C, C.ld, workspace(size), size});
    }

    // The result is compared with LAPACK's, since both apply the same reflectors.
    Answer answer(int) override {
        Case on_host = c;
        on_host.traits = Host;
        Reflectors theirs(on_host);
        theirs.reference();
        const Matrix result = C.get(), expected = theirs.C.get();
        // A NaN that lands in R does not reach Q.
        if (c.members[0].input == Input::NotANumber && finite(expected)) return {false, NAN};
        return {finite(result), relative(result - expected, norm(expected), order)};
    }
};
using QR = Reflectors<'q', 'r'>;
using LQ = Reflectors<'l', 'q'>;
using QL = Reflectors<'q', 'l'>;
using RQ = Reflectors<'r', 'q'>;

// Each routine leaves one block of reflectors to LAPACK. src/zunmqr2_gpu.cpp has blocks of 64.
std::vector<int> counts() {
    const int nb = TUNED(geqrf_nb, 100, 100);
    return {nb, nb + 1, 2 * nb, 2 * nb + 1};
}
Shapes applied() {
    Shapes shapes = {{0, 0, 0}, {1, 1, 1}, {6, 4, 0}, {6, 9, 4}};
    for (int k : counts()) shapes.push_back(k % 2 ? Shape{k + 40, k, k} : Shape{k, k + 3, k});
    return shapes;
}
Shapes formed() {
    Shapes shapes = {{0, 0, 0}, {1, 1, 1}, {6, 4, 0}, {9, 6, 4}};
    for (int k : counts()) shapes = shapes + Shapes{{k, k, k}, {k + 50, k + 40, k}};
    return shapes;
}
Shapes formed_by_rows() {
    Shapes shapes = formed();
    for (Shape& shape : shapes) std::swap(shape.m, shape.n);
    return shapes;
}
const Options sides = {{"side", "LR"}, {"trans", "NC"}};

#define APPLY_ON_HOST(real, complex)                                                                                \
    [](auto& p) {                                                                                                   \
        p.factor();                                                                                                 \
        return p.with_workspace([&](Array& work, int lwork) {                                                       \
            return EITHER(real, complex)(p.side, p.op, p.m, p.n, p.k, p.A, p.A.ld, p.tau, p.C, p.C.ld, work, lwork, \
                                         &p.info);                                                                  \
        });                                                                                                         \
    }
#define APPLY_WITH_COPY(real, complex)                                                                        \
    [](auto& p) {                                                                                             \
        p.factor();                                                                                           \
        Array& wA = p.host_matrix("wA", p.A.m, p.A.n);                                                        \
        wA.set(p.A.get());                                                                                    \
        return EITHER(real, complex)(p.side, p.op, p.m, p.n, p.k, p.A, p.A.ld, p.tau, p.C, p.C.ld, wA, wA.ld, \
                                     &p.info);                                                                \
    }

Family family([] {
    add<QR>({"ormqr|unmqr", Host, applied, sides}, APPLY_ON_HOST(ormqr, unmqr));
    add<LQ>({"ormlq|unmlq", Host | MayRefuseFar, applied, sides}, APPLY_ON_HOST(ormlq, unmlq));
    add<QL>({"ormql|unmql", Host, applied, sides}, APPLY_ON_HOST(ormql, unmql));
    add<RQ>({"ormrq|unmrq", Host | MayRefuseFar, applied, sides}, APPLY_ON_HOST(ormrq, unmrq));
    add<QR>({"ormqr2_gpu|unmqr2_gpu", Device, applied, sides}, APPLY_WITH_COPY(ormqr2_gpu, unmqr2_gpu));
    add<QL>({"ormql2_gpu|unmql2_gpu", Device, applied, sides}, APPLY_WITH_COPY(ormql2_gpu, unmql2_gpu));
    add<QR>({"ormqr_gpu|unmqr_gpu", Device | WellConditioned, applied, sides}, [](auto& p) {
        int nb;
        Array& dT = p.factor_on_gpu(p.A, nb);
        return p.with_workspace([&](Array& work, int lwork) {
            return EITHER(ormqr_gpu, unmqr_gpu)(p.side, p.op, p.m, p.n, p.k, p.A, p.A.ld, p.tau, p.C, p.C.ld, work,
                                                lwork, dT, nb, &p.info);
        });
    });

    add<QR>({"orgqr2|ungqr2", Host, formed}, [](auto& p) {
        p.factor();
        return EITHER(orgqr2, ungqr2)(p.m, p.n, p.k, p.A, p.A.ld, p.tau, &p.info);
    });
    add<QR>({"orgqr_gpu|ungqr_gpu", Device | WellConditioned, formed}, [](auto& p) {
        int nb;
        Array& dT = p.factor_on_gpu(p.A, nb);
        return EITHER(orgqr_gpu, ungqr_gpu)(p.m, p.n, p.k, p.A, p.A.ld, p.tau, dT, nb, &p.info);
    });
    add<QR>({"orgqr|ungqr", Device | WellConditioned, formed}, [](auto& p) {
        int nb;
        Array& dT = p.factor_on_gpu(p.A, nb);
        const int status =
            EITHER(orgqr, ungqr)(p.m, p.n, p.k, Array::Pointer{p.A.fetch(0)}, p.A.ld, p.tau, dT, nb, &p.info);
        return p.A.send(), status;
    });
    // The header calls the last two arguments of orglq `dT` and `nb`, but they are its workspace on the host.
    add<LQ>({"orglq|unglq", Host, formed_by_rows}, [](auto& p) {
        p.factor();
        return p.with_workspace([&](Array& work, int lwork) {
            return EITHER(orglq, unglq)(p.m, p.n, p.k, p.A, p.A.ld, p.tau, work, lwork, &p.info);
        });
    });
});

}  // namespace reflectors
