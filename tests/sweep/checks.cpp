#include "checks.h"

#include <limits>

// LAPACK's own tests accept this backward error.
static const double threshold = 30;

Problem::Problem(const Case& c)
    : c(c),
      m(c.shape.m),
      n(c.shape.n),
      k(c.shape.k),
      count(c.members.size()),
      uplo_letter(c.option("uplo")),
      trans_letter(c.option("trans", 'N')),
      uplo(uplo_letter == 'U' ? MagmaUpper : MagmaLower),
      trans(trans_letter == 'N'   ? MagmaNoTrans
            : trans_letter == 'T' ? MagmaTrans
                                  : MagmaConjTrans),
      infos(vector("info_array", 1, Element::Integer)) {}

// A costly shape has only one case that succeeds, so that one gets the marker which shows a stray update.
static bool nan_marker(const Case& c) { return !c.shape.costly && c.members[0].seed >> 41 & 1; }

Array& Problem::matrix(const char* label, int rows, int columns, Element element) {
    return arrays.emplace_back(label, element, c.has(Device), rows, columns, c.has(Tight) ? 0 : 3, count, nan_marker(c),
                               c.has(Far));
}

Array& Problem::host_matrix(const char* label, int rows, int columns) {
    return arrays.emplace_back(label, Element::Scalar, false, rows, columns, c.has(Tight) ? 0 : 5, 1, nan_marker(c),
                               c.has(Far));
}

Array& Problem::vector(const char* label, int length, Element element, bool on_device) {
    return arrays.emplace_back(label, element, on_device || c.has(Batched), length, 1, 0, count, nan_marker(c));
}

Array& Problem::workspace(int length, Element element, bool on_device) {
    const char* label = element == Element::Scalar ? "work" : element == Element::Real ? "rwork" : "iwork";
    return arrays.emplace_back(label, element, on_device, std::max(length, 1), 1, 0, 1, nan_marker(c));
}

// A `vbatched` routine keeps the maximum in one more element.
Array& Problem::repeated(int value) {
    Array& array = workspace(count + 1, Element::Integer, true);
    Matrix values(count, 1);
    values.values.assign(count, value);
    array.set(values);
    return array;
}

Array& Problem::sizes(int Member::*dimension) {
    Array& array = repeated(0);
    Matrix values(count, 1);
    for (int i = 0; i < count; i++) values(i) = c.members[i].*dimension;
    array.set(values);
    return array;
}

Matrices Problem::fill(Array& array, unsigned structure) {
    Matrices matrices;
    for (int i = 0; i < count; i++) {
        matrices.push_back(generate(c.members[i], structure));
        array.set(matrices[i], i, uplo_letter);
    }
    return matrices;
}

int Problem::with_workspace(const std::function<int(Array& work, int lwork)>& call) {
    Array& query = workspace(1);
    if (int status = call(query, -1)) return status;
    Array& work = workspace(query.get()(0).real());
    return call(work, work.m);
}

int Problem::reported(int status) {
    Matrix value(1, 1);
    for (int i = 0; i < count; i++) infos.set(value, i);
    return info = status;
}

double epsilon() {
    return is_single() ? std::numeric_limits<float>::epsilon() : std::numeric_limits<double>::epsilon();
}

bool finite(const Matrix& a) { return std::isfinite(norm(a)); }

double relative(const Matrix& difference, double size, int order) {
    double error = norm(difference);
    return error == 0 ? 0 : error / size / (std::max(order, 1) * epsilon());
}

double orthogonality(const Matrix& q) { return relative(transposed(q) * q - identity(q.n), 1, q.m); }

double solution_error(const Matrix& a, const Matrix& x, const Matrix& b) {
    const Matrix residual = a * x - b;
    double error = 0, size = norm(a);
    for (int j = 0; j < x.n; j++) {
        auto column = [&](const Matrix& each) { return each.block(0, j, each.m, 1); };
        error = worst({error, relative(column(residual), size * norm(column(x)) + norm(column(b)), a.n)});
    }
    return error;
}

double worst(std::initializer_list<double> errors) {
    double largest = 0;
    for (double error : errors) {
        if (std::isnan(error)) return error;
        largest = std::max(largest, error);
    }
    return largest;
}

static void judge(const Driver& driver, Problem& ours, int member, int info) {
    const Case& c = ours.c;
    auto fail = [&](const std::string& reason) {
        throw Failure{reason + (c.has(Batched) ? ", for matrix " + std::to_string(member) : "")};
    };
    if (info == -77777) fail("did not set info");
    if (c.members[member].input == Input::NotANumber) {
        if (info == 0 && ours.answer(member).finite) fail("reported success and a finite answer for a NaN");
        return;
    }
    Case alone = c;
    alone.members = {c.members[member]};
    alone.shape.m = alone.members[0].m, alone.shape.n = alone.members[0].n;
    alone.traits &= ~(VariableSizes | Far);
    std::unique_ptr<Problem> theirs = driver.set_up(alone);
    const int expected = theirs->reference();
    const bool either_will_do = expected > 0 && (info > 0 ? c.has(OwnPivotOrder) || c.has(HidesZeroPivots)
                                                          : info == 0 && c.has(HidesZeroPivots));
    if (info != expected && !either_will_do) {
        fail("info is " + std::to_string(info) + ", and LAPACK's is " + std::to_string(expected));
    }
    if (info != 0) return;
    const Answer answer = ours.answer(member);
    if (answer.finite && answer.error <= threshold) return;
    // LAPACK has limits too. MAGMA may do as badly as LAPACK does, but may not hide an overflow behind a wrong number.
    const Answer limit = expected == 0 ? theirs->answer(0) : Answer{true, 0};
    if (!answer.finite && limit.finite) fail("the answer is not finite, and info is 0");
    if (!answer.finite || answer.error <= 10 * limit.error) return;
    char text[100];
    snprintf(text, sizeof text, "the error is %.3g, and LAPACK's is %.3g", answer.error, limit.error);
    fail(text);
}

bool run(const Driver& driver, const Case& c) {
    std::unique_ptr<Problem> ours = driver.set_up(c);
    const int status = driver.call(*ours);
    magma_queue_sync(queue);
    for (Array& array : ours->arrays) array.check_margins();
    if (c.has(Far) && c.has(MayRefuseFar) && status == MAGMA_ERR_NOT_SUPPORTED) return false;
    if (c.has(Far) && c.has(CopiesFar) && (status == MAGMA_ERR_HOST_ALLOC || status == MAGMA_ERR_DEVICE_ALLOC))
        return false;
    if (status < 0 && driver.may_refuse && driver.may_refuse(c)) return false;
    if (status != (c.has(Batched) ? 0 : ours->info)) {
        throw Failure{"returned " + std::to_string(status) +
                      (c.has(Batched) ? "" : ", but info is " + std::to_string(ours->info))};
    }
    // A batched routine may return at once when its matrices are empty.
    if (c.has(Batched) && (c.shape.m == 0 || c.shape.n == 0)) return true;
    for (int i = 0; i < ours->count; i++) judge(driver, *ours, i, c.has(Batched) ? ours->infos.integer(0, i) : status);
    return true;
}
