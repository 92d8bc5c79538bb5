#include "arrays.h"

#include <cstring>

#include "routines.h"

static char type_of(Element element) {
    return element == Element::Integer ? 'i' : element == Element::Scalar ? precision : is_single() ? 's' : 'd';
}

// An array on the device has no guards, because the emulator itself reports an access past an allocation.
Array::Array(const char* label, Element element, bool on_device, int m, int n, int padding, int count, bool nan_marker)
    : m(m),
      n(n),
      ld(std::max(1, m + padding)),
      stride(ld * n),
      label(label),
      type(type_of(element)),
      count(count),
      size(type == 'z'                  ? 16
           : type == 'd' || type == 'c' ? 8
                                        : 4),
      guard(on_device ? 0 : 1024),
      bytes((size_t(stride) * count + 2 * guard) * size) {
    store(marker, nan_marker && type != 'i' ? Number(NAN, NAN) : Number(-77777, 55555));
    if (!bytes.empty()) memcpy(bytes.data(), marker, size);
    for (size_t done = size; done < bytes.size(); done *= 2) {
        memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
    }
    if (on_device && magma_malloc(&device, bytes.size()) != MAGMA_SUCCESS) throw Failure{"the device is full"};
    send();
}

Array::~Array() {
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
    if (device && stride) magma_getvector(stride * count, size, device, 1, host(), 1, queue);
    return at(member, 0, 0);
}

void Array::send() {
    if (device && stride) magma_setvector(stride * count, size, host(), 1, device, 1, queue);
}

void Array::check_outside(int member, int rows, int columns, char uplo) {
    fetch(member);
    for (int j = 0; j < n; j++) {
        for (int i = uplo || j >= columns ? 0 : rows; i < ld; i++) {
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
        if (memcmp(&bytes[i * size], marker, size)) throw Failure{std::string("wrote before the start of ") + label};
        if (memcmp(at(count, i, 0), marker, size)) throw Failure{std::string("wrote past the end of ") + label};
    }
    for (int member = 0; ld > m && m > 0 && member < count; member++) check_outside(member, m, n);
}
