// The GPU that the emulator poses as, and what a real package's compiler made of each kernel.
#include <cxxabi.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>

#include "internal.h"

namespace emulator {

namespace {

// The first of a vendor is its default.
constexpr Gpu gpus[] = {
#include "gpus.inc"
};

// "rtx 4090" and "RTX-4090" both name the RTX4090.
std::string plain(const char* name) {
    std::string letters;
    for (; *name; name++)
        if (!strchr(" \t\r\n-_", *name)) letters += char(toupper(static_cast<unsigned char>(*name)));
    return letters;
}

const Gpu& choose_gpu() {
    const char* const value = getenv("MAGMA_CPU_GPU");
    const std::string wanted = plain(value ? value : "");
    std::string own, others;
    for (const Gpu& each : gpus) {
        if (each.is_amd == is_amd && (wanted.empty() || wanted == each.name)) return each;
        std::string& list = each.is_amd == is_amd ? own : others;
        list += (list.empty() ? "" : ", ") + std::string(each.name);
    }
    stop("MAGMA_CPU_GPU is `%s`, and this package can pose as %s. One built with --arch %s can pose as %s.", value,
         own.c_str(), is_amd ? "cpu" : "cpu-hip", others.c_str());
}

std::string demangled(const char* symbol) {
    char* const readable = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr);
    const std::string name = readable ? readable : symbol;
    free(readable);
    return name;
}

using Functions = std::map<uintptr_t, const char*>;

// Kernels are local symbols, so only the symbol table in the file has their names.
int read_functions(dl_phdr_info* loaded, size_t, void* found) {
    const uintptr_t here = reinterpret_cast<uintptr_t>(&read_functions) - loaded->dlpi_addr;
    const auto holds = [&](const Elf64_Phdr& part) {
        return part.p_type == PT_LOAD && here - part.p_vaddr < part.p_memsz;
    };
    if (std::none_of(loaded->dlpi_phdr, loaded->dlpi_phdr + loaded->dlpi_phnum, holds)) return 0;
    const int file = open(*loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (file < 0) return 1;
    const void* const mapped = mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (mapped == MAP_FAILED) return 1;
    const char* const bytes = static_cast<const char*>(mapped);
    const auto* const header = static_cast<const Elf64_Ehdr*>(mapped);
    const auto* const sections = reinterpret_cast<const Elf64_Shdr*>(bytes + header->e_shoff);
    for (const Elf64_Shdr* table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB) continue;
        const auto* const symbols = reinterpret_cast<const Elf64_Sym*>(bytes + table->sh_offset);
        for (const Elf64_Sym* each = symbols; each < symbols + table->sh_size / sizeof *each; each++)
            if (ELF64_ST_TYPE(each->st_info) == STT_FUNC && each->st_size > 0)
                static_cast<Functions*>(found)->emplace(loaded->dlpi_addr + each->st_value,
                                                        bytes + sections[table->sh_link].sh_offset + each->st_name);
    }
    return 1;
}

using Limits = std::map<std::string, Resources>;

// Each line is a kernel's registers, largest block, static shared memory and symbol.
Limits* read_limits() {
    const char* const path = getenv("MAGMA_CPU_LIMITS");
    if (!path || !*path) return nullptr;
    FILE* const file = fopen(path, "r");
    if (!file) stop("MAGMA_CPU_LIMITS names %s, which cannot be read: %s", path, strerror(errno));
    Limits* const limits = new Limits;
    Resources read;
    char symbol[4096];
    while (fscanf(file, "%d %d %zu %4095s", &read.registers, &read.max_threads, &read.static_shared_bytes, symbol) ==
           4) {
        // Several files may give one name to their own kernels. Only what holds for all of them is certain.
        Resources& known = limits->emplace(demangled(symbol), read).first->second;
        known.registers = std::min(known.registers, read.registers);
        known.max_threads = known.max_threads && read.max_threads ? std::max(known.max_threads, read.max_threads) : 0;
        known.static_shared_bytes = std::min(known.static_shared_bytes, read.static_shared_bytes);
    }
    if (!feof(file)) stop("MAGMA_CPU_LIMITS names %s, which was not written by `magma-build --limits-from`", path);
    fclose(file);
    return limits;
}

}  // namespace

const Gpu& gpu() {
    static const Gpu& chosen = choose_gpu();
    return chosen;
}

bool is_switched_on(const char* variable) {
    const char* const value = getenv(variable);
    const std::string word = plain(value ? value : "");
    if (!word.empty() && word != "0" && word != "1") stop("%s is `%s`; set it to 1 or 0", variable, value);
    return word == "1";
}

std::string function_at(const void* address) {
    static const Functions* const functions = [] {
        Functions* const found = new Functions;
        dl_iterate_phdr(read_functions, found);
        return found;
    }();
    const auto after = functions->upper_bound(reinterpret_cast<uintptr_t>(address));
    return after == functions->begin() ? "" : demangled(std::prev(after)->second);
}

const Resources* real_resources(const void* kernel) {
    static const Limits* const limits = read_limits();
    if (!limits) return nullptr;
    const std::string name = function_at(kernel);
    const auto found = limits->find(name);
    if (found != limits->end()) return &found->second;
    stop(
        "the package given to --limits-from has no kernel %s. Build both packages from the same source, with the "
        "same --routines and --ilp64, and do not strip the emulated one.",
        name.c_str());
}

}  // namespace emulator

const char* magma_cpu_gpu(void) { return emulator::gpu().name; }
