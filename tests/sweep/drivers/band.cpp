// LU of band matrices.
#include "../checks.h"

namespace band {

struct Band : Problem {
    explicit Band(const Case& c) : Problem(c) {
        for (int member = 0; member < count; member++) {
            a.push_back(generate(c.members[member], General, kl, ku));
            b.push_back(companion(c.members[member], n, k));
            // The rows for the fill-in and the corners need not be set, so they keep the marker.
            Matrix packed = A.get(member);
            for (int j = 0; j < n; j++) {
                for (int i = std::max(0, j - ku); i < std::min(m, j + kl + 1); i++)
                    packed(kl + ku + i - j, j) = a[member](i, j);
            }
            A.set(packed, member);
            B.set(b[member], member);
        }
    }
    const int kl = c.shape.kl, ku = c.shape.ku, order = std::min(m, n);
    Array& A = matrix("AB", 2 * kl + ku + 1, n);
    Array& B = matrix("B", n, k);
    Array& ipiv = vector("ipiv", order, Element::Integer, c.has(Device));
    Matrices a, b;

    int factor(int i) { return lapack("gbtf2", {m, n, kl, ku, A[i], A.ld, ipiv[i]}); }
    int reference() override {
        if (int zero = factor(0)) return zero;
        return k ? lapack("gbtrs", {trans_letter, n, kl, ku, k, A, A.ld, ipiv, B, B.ld}) : 0;
    }

    Answer answer(int member) override {
        if (k) {
            const Matrix x = B.get(member);
            return {finite(x), solution_error(transposed(a[member], trans_letter), x, b[member])};
        }
        // Undoes the elimination, from the last column to the first.
        const Matrix packed = A.get(member), pivots = ipiv.get(member);
        Matrix product(m, n);
        for (int j = 0; j < n; j++) {
            for (int i = std::max(0, j - kl - ku); i <= std::min(j, m - 1); i++)
                product(i, j) = packed(kl + ku + i - j, j);
        }
        for (int step = order - 1; step >= 0; step--) {
            const int other = pivots(step).real() - 1, last = std::min(m - 1, step + kl);
            if (other < step || other > last) throw Failure{"ipiv names a row that it cannot have swapped"};
            for (int j = step; j < std::min(n, step + kl + ku + 1); j++) {
                for (int i = step + 1; i <= last; i++)
                    product(i, j) += packed(kl + ku + i - step, step) * product(step, j);
                std::swap(product(step, j), product(other, j));
            }
        }
        return {finite(product), relative(product - a[member], norm(a[member]), order)};
    }
};

// src/zgbtrf_batched.cpp and src/zgbsv_batched.cpp use one fused kernel up to order 64. Past that they slide a window
// along the band, and a band too wide for shared memory is factored column by column.
Shapes with_sides(int k) {
    return Shapes{{0, 0, k, 1, 1}, {1, 1, k, 0, 0},   {6, 6, k, 0, 2},   {6, 6, k, 1, 0},
                  {5, 5, k, 7, 6}, {20, 20, k, 3, 2}, {64, 64, k, 2, 5}, {65, 65, k, 2, 5}} +
           costly({{90, 90, k, 33, 40}, {70, 70, k, 260, 250}});
}
Shapes systems() { return with_sides(1) + with_sides(5); }
Shapes factors() {
    return with_sides(0) + Shapes{{12, 7, 0, 3, 2}, {7, 12, 0, 2, 5}, {80, 66, 0, 4, 2}, {66, 69, 0, 2, 5}};
}
bool has_transpose(const Case& c) { return c.option("trans") != 'N'; }

Family family([] {
    add<Band>({"gbtrf_native", Device, factors},
              [](auto& p) { return MAGMA(gbtrf_native)(p.m, p.n, p.kl, p.ku, p.A, p.A.ld, p.ipiv, &p.info); });
    add<Band>({"gbtrf_batched", Batched, factors}, [](auto& p) {
        return MAGMA(gbtrf_batched)(p.m, p.n, p.kl, p.ku, p.A.pointers(), p.A.ld, p.ipiv.pointers(), p.infos, p.count,
                                    queue);
    });
    add<Band>({"gbtrf_batched_strided", Batched | NeverFar, factors}, [](auto& p) {
        return MAGMA(gbtrf_batched_strided)(p.m, p.n, p.kl, p.ku, p.A, p.A.ld, p.A.stride, p.ipiv, p.ipiv.stride,
                                            p.infos, p.count, queue);
    });
    add<Band>({"gbsv_native", Device, systems}, [](auto& p) {
        return MAGMA(gbsv_native)(p.n, p.kl, p.ku, p.k, p.A, p.A.ld, p.ipiv, p.B, p.B.ld, &p.info);
    });
    add<Band>({"gbsv_batched", Batched, systems}, [](auto& p) {
        return MAGMA(gbsv_batched)(p.n, p.kl, p.ku, p.k, p.A.pointers(), p.A.ld, p.ipiv.pointers(), p.B.pointers(),
                                   p.B.ld, p.infos, p.count, queue);
    });
    add<Band>({"gbsv_batched_strided", Batched | NeverFar, systems}, [](auto& p) {
        return MAGMA(gbsv_batched_strided)(p.n, p.kl, p.ku, p.k, p.A, p.A.ld, p.A.stride, p.ipiv, p.ipiv.stride, p.B,
                                           p.B.ld, p.B.stride, p.infos, p.count, queue);
    });
    add<Band>({"gbtrs_batched", Batched | NeverSingular, systems, {{"trans", "NTC"}}, has_transpose}, [](auto& p) {
        for (int i = 0; i < p.count; i++) p.factor(i);
        return p.reported(MAGMA(gbtrs_batched)(p.trans, p.n, p.kl, p.ku, p.k, p.A.pointers(), p.A.ld, p.ipiv.pointers(),
                                               p.B.pointers(), p.B.ld, p.infos, p.count, queue));
    });
});

}  // namespace band
