// Eigenvalues of symmetric and Hermitian matrices, alone or with a positive definite B.
#include "../checks.h"

namespace eigen_hermitian {

struct Eigen : Problem {
    explicit Eigen(const Case& c) : Problem(c) {
        Member member = c.members[0];
        if (itype) {
            // A singular case is one whose B is not positive definite, and half of the NaNs are in B.
            const bool in_b =
                member.input == Input::Singular || (member.input == Input::NotANumber && member.seed >> 42 & 1);
            B.set(b = generate({n, n, in_b ? member.input : Input::Ordinary, member.seed + 1}, Positive), 0,
                  uplo_letter);
            if (in_b) member.input = Input::Ordinary;
        }
        A.set(a = generate(member, Hermitian), 0, uplo_letter);
    }
    const int itype = c.option("itype", '0') - '0';
    const bool vectors = c.option("jobz") == 'V';
    const magma_vec_t jobz = vectors ? MagmaVec : MagmaNoVec;
    Array &A = matrix("A", n, n), &B = matrix("B", itype ? n : 0, itype ? n : 0), &w = vector("w", n, Element::Real);
    Array* Z = &A;
    Matrix a, b;

    magma_range_t range = MagmaRangeAll;
    double vl = 0, vu = 0;
    magma_int_t il = 0, iu = 0, found = n;
    int first = 0, wanted = n;  // which of the eigenvalues the range holds
    std::vector<double> exact;

    // Finds every eigenvalue in double precision, and chooses the range. The option `range` is A for all eigenvalues,
    // I for some by index, V for some by value, and E for an interval that holds none.
    Eigen& prepare() {
        const double scale = scale_of(c.members[0].input);
        Matrix copy = a * (1 / scale), other = b, work(n + 1, 66);
        std::vector<double> rwork(3 * n + 1);
        exact.assign(n, 0);
        if (n && finite(a) && finite(b)) {
            const int size = work.values.size();
            if (itype)
                fortran("zhegv", {itype, 'N', 'L', n, &copy(0), n, &other(0), n, &exact[0], &work(0), size, &rwork[0]});
            else
                fortran("zheev", {'N', 'L', n, &copy(0), n, &exact[0], &work(0), size, &rwork[0]});
        }
        const char letter = c.option("range", 'A');
        if (c.option("range")) found = -77777;
        if (letter == 'I') {
            range = MagmaRangeI, first = n / 3, wanted = (n + 2) / 3;
            il = first + 1, iu = first + wanted;
        } else if (letter != 'A') {
            range = MagmaRangeV;
            choose_interval(letter == 'E');
            vl *= scale, vu *= scale;
        }
        for (double& value : exact) value *= scale;
        return *this;
    }

    int reference() override {
        const int size = 66 * (n + 1);
        Array &work = workspace(size), &rwork = workspace(3 * n, Element::Real);
        // These routines are judged against the eigenvalues above, so LAPACK only has to give `info`.
        is_reference = true;
        if (!itype) {
            return is_complex() ? lapack("heev", {'N', uplo_letter, n, A, A.ld, w, work, size, rwork})
                                : lapack("syev", {'N', uplo_letter, n, A, A.ld, w, work, size});
        }
        return is_complex() ? lapack("hegv", {itype, 'N', uplo_letter, n, A, A.ld, B, B.ld, w, work, size, rwork})
                            : lapack("sygv", {itype, 'N', uplo_letter, n, A, A.ld, B, B.ld, w, work, size});
    }

    Answer answer(int) override {
        if (is_reference) return {true, 0};
        if (found < 0 || found > n) throw Failure{"the number of eigenvalues is " + std::to_string(found)};
        const Matrix values = w.get().block(0, 0, found, 1);
        if (!finite(a) || !finite(b)) return {finite(values), NAN};
        if (found != wanted)
            throw Failure{"found " + std::to_string(found) + " eigenvalues, and not " + std::to_string(wanted)};
        if (itype) B.check_outside(0, n, n, uplo_letter);
        if (!vectors) A.check_outside(0, n, n, uplo_letter);
        Matrix expected(found, 1);
        for (int i = 0; i < found; i++) expected(i) = exact[first + i];
        const double largest = n ? std::max(-exact[0], exact[n - 1]) : 0;
        const double error = relative(transposed(values - expected), largest, n);
        if (!vectors) return {finite(values), error};
        const Matrix z = Z->get().block(0, 0, n, found), scaled = z * diagonal_matrix(values);
        return {finite(values) && finite(z), worst({error, vector_error(z, scaled, largest)})};
    }

   private:
    bool is_reference = false;

    // The ends lie in gaps between eigenvalues. Only a diagonal matrix is given ends that are eigenvalues themselves,
    // which shows whether the interval is (vl, vu].
    void choose_interval(bool empty) {
        const double width = n ? std::max(-exact[0], exact[n - 1]) : 0, margin = width ? width : 1;
        auto gap_from = [&](int i) {
            while (i > 0 && i < n && exact[i] - exact[i - 1] < 1e-3 * margin) i++;
            return i;
        };
        auto below = [&](int i) {
            return !n ? i : i == 0 ? exact[0] - margin : i == n ? exact[n - 1] + margin : (exact[i - 1] + exact[i]) / 2;
        };
        first = empty ? n : gap_from(n / 3);
        const int end = gap_from(std::min(n, first + (n + 2) / 3));
        wanted = end - first;
        vl = below(first), vu = wanted ? below(end) : vl + margin;
        if (c.members[0].input == Input::Diagonal && !itype && !empty && n >= 3) {
            vl = 1, vu = 2, first = (n + 2) / 3, wanted = (n + 1) / 3;
        }
    }

    double vector_error(const Matrix& z, const Matrix& scaled, double largest) {
        if (!itype) return worst({orthogonality(z), relative(a * z - scaled, norm(a) * norm(z), n)});
        const Matrix residual = itype == 1 ? a * z - b * scaled : (itype == 2 ? a * (b * z) : b * (a * z)) - scaled;
        const double size = (itype == 1 ? norm(a) + largest * norm(b) : norm(a) * norm(b)) * norm(z);
        // Z^H B Z is the identity, with the inverse of B for the third type.
        Matrix weighted = itype == 3 ? z : b * z, factor = b;
        if (itype == 3 && z.n) fortran("zposv", {'L', n, z.n, &factor(0), n, &weighted(0), n});
        return worst({relative(transposed(z) * weighted - identity(z.n), 1, n), relative(residual, size, n)});
    }
};

// Asks for the sizes of the three workspaces, and calls the routine with exactly those. The real routines have no
// rwork.
template <class Real, class Complex, class... Arguments>
int with_workspaces(Eigen& p, AnyRoutine<Real, Complex> routine, Arguments&&... arguments) {
    auto call = [&](Array& work, int lwork, Array& rwork, int lrwork, Array& iwork, int liwork) {
        if (is_complex())
            return Complex{routine.name}(arguments..., work, lwork, rwork, lrwork, iwork, liwork, &p.info);
        return Real{routine.name}(arguments..., work, lwork, iwork, liwork, &p.info);
    };
    Array &query = p.workspace(1), &real_query = p.workspace(1, Element::Real),
          &integer_query = p.workspace(1, Element::Integer);
    if (int status = call(query, -1, real_query, -1, integer_query, -1)) return status;
    Array &work = p.workspace(query.get()(0).real()), &iwork = p.workspace(integer_query.integer(0), Element::Integer);
    Array& rwork = p.workspace(is_complex() ? real_query.get()(0).real() : 1, Element::Real);
    return call(work, work.m, rwork, rwork.m, iwork, iwork.m);
}

// The routines of MRRR and of bisection exist only in the complex precisions.
struct NoRoutine {
    const char* name;
    template <class... Arguments>
    int operator()(Arguments&&...) const {
        abort();
    }
};
#define ONLY_COMPLEX(name) (AnyRoutine<NoRoutine, COMPLEX_TYPE(name)>{#name})

template <class Function, class... Arguments>
int by_bisection(Eigen& p, Function routine, Arguments&&... arguments) {
    return p.with_workspace([&](Array& work, int lwork) {
        return routine(arguments..., work, lwork, p.workspace(7 * p.n, Element::Real),
                       p.workspace(5 * p.n, Element::Integer), p.vector("ifail", p.n, Element::Integer), &p.info);
    });
}

// Every driver leaves orders up to 128 to LAPACK. The reduction's own switch, at 3,000, is in tridiagonal.cpp.
Shapes shapes() { return Shapes{{0, 0}, {1, 1}, {7, 7}} + costly({{128, 128}}) + Shapes{{129, 129}}; }
// src/dlaex0.cpp divides twice past 256, and src/zheevdx_2stage.cpp needs two blocks for its own code.
Shapes standard() { return shapes() + costly({{257, 257}}); }
Shapes two_stages() {
    const int order = 2 * TUNED(bulge_nb, 300, 1);
    return Shapes{{0, 0}, {1, 1}, {7, 7}} + costly({{129, 129}, {order - 1, order - 1}, {order + 37, order + 37}}) +
           Shapes{{order, order}};
}
Shapes generalised() {
    const int nb = tuned("sygst_nb|hegst_nb", 300);
    return shapes() + costly({{nb + 1, nb + 1}});
}
bool upper(const Case& c) { return c.option("uplo") == 'U'; }

const Options all = {{"jobz", "NV"}, {"uplo", "LU"}};
Options plus(Options options, const char* key, const char* values) { return options[key] = values, options; }
const Options ranges = plus(all, "range", "AIVE"), types = plus(all, "itype", "123"),
              both = plus(ranges, "itype", "123");

#define MATRIX p.uplo, p.n, p.A, p.A.ld
#define PENCIL MATRIX, p.B, p.B.ld
#define HOST_COPY p.workspace(p.A.height* p.n), p.A.height
#define RANGE p.vl, p.vu, p.il, p.iu
#define DIVIDE(real, complex, ...) \
    [](Eigen& p) { return with_workspaces(p.prepare(), EITHER(real, complex), __VA_ARGS__); }

Family divide_and_conquer([] {
    add<Eigen>({"syevd|heevd", Host | AnyRank, standard, all}, DIVIDE(syevd, heevd, p.jobz, MATRIX, p.w));
    add<Eigen>({"syevd_m|heevd_m", Host | AnyRank | CopiesFar, standard, all},
               DIVIDE(syevd_m, heevd_m, 1, p.jobz, MATRIX, p.w));
    add<Eigen>({"syevd_gpu|heevd_gpu", Device | AnyRank, standard, all},
               DIVIDE(syevd_gpu, heevd_gpu, p.jobz, MATRIX, p.w, HOST_COPY));
    add<Eigen>({"syevdx|heevdx", Host | AnyRank | CopiesFar, standard, ranges},
               DIVIDE(syevdx, heevdx, p.jobz, p.range, MATRIX, RANGE, &p.found, p.w));
    add<Eigen>({"syevdx_m|heevdx_m", Host | AnyRank | CopiesFar, standard, ranges},
               DIVIDE(syevdx_m, heevdx_m, 1, p.jobz, p.range, MATRIX, RANGE, &p.found, p.w));
    add<Eigen>({"syevdx_gpu|heevdx_gpu", Device | AnyRank, standard, ranges},
               DIVIDE(syevdx_gpu, heevdx_gpu, p.jobz, p.range, MATRIX, RANGE, &p.found, p.w, HOST_COPY));
    add<Eigen>({"syevdx_2stage|heevdx_2stage", Host | AnyRank | CopiesFar, two_stages, ranges, upper},
               DIVIDE(syevdx_2stage, heevdx_2stage, p.jobz, p.range, MATRIX, RANGE, &p.found, p.w));
    add<Eigen>({"syevdx_2stage_m|heevdx_2stage_m", Host | AnyRank | CopiesFar, two_stages, ranges, upper},
               DIVIDE(syevdx_2stage_m, heevdx_2stage_m, 1, p.jobz, p.range, MATRIX, RANGE, &p.found, p.w));
    add<Eigen>({"sygvd|hegvd", Host | AnyRank, generalised, types}, DIVIDE(sygvd, hegvd, p.itype, p.jobz, PENCIL, p.w));
    add<Eigen>({"sygvd_m|hegvd_m", Host | AnyRank | CopiesFar, generalised, types},
               DIVIDE(sygvd_m, hegvd_m, 1, p.itype, p.jobz, PENCIL, p.w));
    add<Eigen>({"sygvdx|hegvdx", Host | AnyRank, generalised, both},
               DIVIDE(sygvdx, hegvdx, p.itype, p.jobz, p.range, PENCIL, RANGE, &p.found, p.w));
    add<Eigen>({"sygvdx_m|hegvdx_m", Host | AnyRank | CopiesFar, generalised, both},
               DIVIDE(sygvdx_m, hegvdx_m, 1, p.itype, p.jobz, p.range, PENCIL, RANGE, &p.found, p.w));
    add<Eigen>({"sygvdx_2stage|hegvdx_2stage", Host | AnyRank | CopiesFar, two_stages, both, upper},
               DIVIDE(sygvdx_2stage, hegvdx_2stage, p.itype, p.jobz, p.range, PENCIL, RANGE, &p.found, p.w));
    add<Eigen>({"sygvdx_2stage_m|hegvdx_2stage_m", Host | AnyRank | CopiesFar, two_stages, both, upper},
               DIVIDE(sygvdx_2stage_m, hegvdx_2stage_m, 1, p.itype, p.jobz, p.range, PENCIL, RANGE, &p.found, p.w));
});

// A tolerance of 0 lets the routine choose.
#define INTO_Z RANGE, 0.0, &p.found, p.w, *p.Z, p.Z->ld
Eigen& with_z(Eigen& p) { return p.Z = &p.matrix("Z", p.n, p.n), p.prepare(); }
Array& support(Eigen& p) { return p.vector("isuppz", 2 * std::max(p.n, 1), Element::Integer); }

Family bisection_and_mrrr([] {
    add<Eigen>({"|heevx", Host | AnyRank, shapes, ranges},
               [](Eigen& p) { return with_z(p), by_bisection(p, COMPLEX(heevx), p.jobz, p.range, MATRIX, INTO_Z); });
    add<Eigen>({"|heevx_gpu", Device | AnyRank, shapes, ranges}, [](Eigen& p) {
        return with_z(p), by_bisection(p, COMPLEX(heevx_gpu), p.jobz, p.range, MATRIX, INTO_Z, HOST_COPY, HOST_COPY);
    });
    add<Eigen>({"|hegvx", Host | AnyRank, shapes, both}, [](Eigen& p) {
        return with_z(p), by_bisection(p, COMPLEX(hegvx), p.itype, p.jobz, p.range, PENCIL, INTO_Z);
    });
    add<Eigen>({"|heevr", Host | AnyRank, shapes, ranges}, [](Eigen& p) {
        return with_z(p), with_workspaces(p, ONLY_COMPLEX(heevr), p.jobz, p.range, MATRIX, INTO_Z, support(p));
    });
    add<Eigen>({"|heevr_gpu", Device | AnyRank, shapes, ranges}, [](Eigen& p) {
        return with_z(p), with_workspaces(p, ONLY_COMPLEX(heevr_gpu), p.jobz, p.range, MATRIX, INTO_Z, support(p),
                                          HOST_COPY, HOST_COPY);
    });
    add<Eigen>({"|hegvr", Host | AnyRank, shapes, both}, [](Eigen& p) {
        return with_z(p), with_workspaces(p, ONLY_COMPLEX(hegvr), p.itype, p.jobz, p.range, PENCIL, INTO_Z, support(p));
    });
});

}  // namespace eigen_hermitian
