#include "routines.h"

#include <dlfcn.h>

#include <array>
#include <tuple>

char precision = 'd';
magma_queue_t queue;

std::string in_precision(const std::string& name, char letter) {
    size_t bar = name.find('|');
    if (bar == name.npos) return letter + name;
    std::string side = letter == 's' || letter == 'd' ? name.substr(0, bar) : name.substr(bar + 1);
    return side.empty() ? side : letter + side;
}

void* symbol(const std::string& name) {
    void* address = dlsym(RTLD_DEFAULT, name.c_str());
    if (!address) throw Missing{name};
    return address;
}

int tuned(const char* name, int m, int n) {
    // These functions take up to two integers, and the calling convention lets them ignore the others.
    return reinterpret_cast<int (*)(int, int)>(symbol("magma_get_" + in_precision(name, precision)))(m, n);
}

int fortran(const std::string& name, std::initializer_list<Fortran> arguments) {
    // The words after `info` are the hidden lengths of the strings, which are all 1.
    std::array<const void*, 28> words;
    words.fill(reinterpret_cast<const void*>(1));
    int info = 0, count = 0;
    for (const Fortran& argument : arguments) words[count++] = argument.address;
    words[count] = &info;
    void* address = symbol(name + "_");
    std::apply([&](auto... word) { reinterpret_cast<void (*)(decltype(word)...)>(address)(word...); }, words);
    return info;
}
