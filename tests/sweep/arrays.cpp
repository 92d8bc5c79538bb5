#include "arrays.h"

#include <cstring>

#include "../sizes/sparse.h"
#include "routines.h"

static char type_of(Element element) {
    return element == Element::Integer ? 'i' : element == Element::Scalar ? precision : is_single() ? 's' : 'd';
}

static int far_distance(int n) { return std::min<long>(far_apart, (1L << 33) / n); }

// An array on the device has no guards, because the emulator itself reports an access past an allocation.
Array::Array(const char* label, Element element, bool on_device, int m, int n, int padding, int count, bool nan_marker,
             bool far)
    : m(m),
      n(n),
      height(std::max(1, m + padding)),
      ld(far && n ? far_distance(n) : height),
      stride(ld == height ? ld * n : height),
      label(label),
      type(type_of(element)),
      count(count),
      size(type == 'z'                  ? 16
           : type == 'd' || type == 'c' ? 8
                                        : 4),
      guard(on_device ? 0 : 1024),
      span(size_t(ld) * n * (ld == height ? count : 1)),
      memory(static_cast<char*>(sparse_host_memory((span + 2 * guard) * size + 1))) {
    store(marker, nan_marker && type != 'i' ? Number(NAN, NAN) : Number(-77777, 55555));
    mark(memory, guard);
    each_piece([&](size_t offset, int length) { mark(host() + offset, length); });
    mark(host() + span * size, guard);
    if (on_device && ld != height)
        device = sparse_device_memory(span * size);
    else if (on_device && magma_malloc(&device, span * size) != MAGMA_SUCCESS)
        throw Failure{"the device is full"};
    send();
}

Array::~Array() {
    munmap(memory, (span + 2 * guard) * size + 1);
    if (device) magma_free(device);
    if (device_pointers) magma_free(device_pointers);
}

void Array::store(char* place, Number value) const {
    switch (type) {
        case 'i': *reinterpret_cast<int*>(place) = value.real(); break;
        case 's': *reinterpret_cast<float*>(place) = value.real(); break;
        case 'd': *reinterpret_cast<double*>(place) = value.real(); break;
        case 'c': *reinterpret_cast<std::complex<float>*>(place) = value; break;
        default: *reinterpret_cast<Number*>(place) = value;
    }
}

void Array::mark(char* place, size_t length) const {
    if (length) memcpy(place, marker, size);
    for (size_t done = size; done < length * size; done *= 2) {
        memcpy(place + done, place, std::min(done, length * size - done));
    }
}

void Array::each_piece(const std::function<void(size_t, int)>& visit) const {
    if (ld == height && span) visit(0, span);
    for (int j = 0; ld != height && j < n; j++) visit(size_t(j) * ld * size, height * count);
}

void Array::set(const Matrix& values, int member, char uplo) {
    fetch(member);
    for (int j = 0; j < values.n; j++) {
        for (int i = uplo == 'L' ? j : 0; i < (uplo == 'U' ? j + 1 : values.m); i++)
            store(at(member, i, j), values(i, j));
    }
    send();
}

Matrix Array::get(int member) {
    fetch(member);
    Matrix values(m, n);
    for (int j = 0; j < n; j++) {
        for (int i = 0; i < m; i++) {
            const char* place = at(member, i, j);
            switch (type) {
                case 'i': values(i, j) = *reinterpret_cast<const int*>(place); break;
                case 's': values(i, j) = *reinterpret_cast<const float*>(place); break;
                case 'd': values(i, j) = *reinterpret_cast<const double*>(place); break;
                case 'c': values(i, j) = *reinterpret_cast<const std::complex<float>*>(place); break;
                default: values(i, j) = *reinterpret_cast<const Number*>(place);
            }
        }
    }
    return values;
}

int Array::integer(int i, int member) { return static_cast<int*>(fetch(member))[i]; }

Array::Pointer Array::pointers() {
    if (!device_pointers) {
        std::vector<void*> each;
        for (int i = 0; i < count; i++) each.push_back(static_cast<char*>(device) + size_t(i) * stride * size);
        if (magma_malloc(&device_pointers, count * sizeof(void*)) != MAGMA_SUCCESS) throw Failure{"the device is full"};
        magma_setvector(count, sizeof(void*), each.data(), 1, device_pointers, 1, queue);
    }
    return {device_pointers};
}

void* Array::fetch(int member) {
    each_piece([&](size_t offset, int length) {
        if (device) magma_getvector(length, size, static_cast<char*>(device) + offset, 1, host() + offset, 1, queue);
    });
    return at(member, 0, 0);
}

void Array::send() {
    each_piece([&](size_t offset, int length) {
        if (device) magma_setvector(length, size, host() + offset, 1, static_cast<char*>(device) + offset, 1, queue);
    });
}

void Array::check_outside(int member, int rows, int columns, char uplo) {
    fetch(member);
    for (int j = 0; j < n; j++) {
        for (int i = uplo || j >= columns ? 0 : rows; i < height; i++) {
            bool inside = i < rows && j < columns && (uplo == 'L' ? i >= j : i <= j);
            if (inside || memcmp(at(member, i, j), marker, size) == 0) continue;
            const char* where = i >= m                    ? "a padding row"
                                : i < rows && j < columns ? "the other triangle"
                                                          : "an unused part";
            throw Failure{std::string("wrote to ") + where + " of " + label + ", at (" + std::to_string(i) + ", " +
                          std::to_string(j) + ")"};
        }
    }
}

void Array::check_margins() {
    for (int i = 0; i < guard; i++) {
        if (memcmp(memory + i * size, marker, size)) throw Failure{std::string("wrote before the start of ") + label};
        if (memcmp(host() + (span + i) * size, marker, size))
            throw Failure{std::string("wrote past the end of ") + label};
    }
    for (int member = 0; height > m && m > 0 && member < count; member++) check_outside(member, m, n);
}
