// Runs each trial in a process of its own, and prints one line for each. See trials.h.
//
//     sizes --list         prints the routines
//     sizes [WORD...]      runs the trials whose "routine trial" contains any of the words, or all of them
#include "trials.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <string>

namespace {

// No block size or group size of MAGMA's is a multiple of the period, so a misplaced group shows.
constexpr int period = 13, short_size = 2 * period;

bool is_long(int size) { return size > 60000; }

struct Registered {
    const char* routine;
    std::vector<Trial> trials;
    void (*body)(Call&, int, int, int, int, magma_queue_t);
};

std::vector<Registered>& cases() {
    static std::vector<Registered> all;
    return all;
}

template <class... Values>
[[noreturn]] void fail(const char* format, Values... values) {
    fprintf(stderr, format, values...);
    _exit(1);
}

int parts(const Stored& operand) { return operand.type == Type::complex ? 2 : 1; }

double read(const Stored& operand, const char* column, size_t index) {
    switch (operand.type) {
        case Type::half: return __half2float(((const magmaHalf*)column)[index]);
        case Type::single: return ((const float*)column)[index];
        case Type::integer: return ((const int*)column)[index];
        default: return ((const double*)column)[index];
    }
}

void write(const Stored& operand, char* column, size_t index, double value) {
    switch (operand.type) {
        case Type::half: ((magmaHalf*)column)[index] = __float2half(value); break;
        case Type::single: ((float*)column)[index] = value; break;
        case Type::integer: ((int*)column)[index] = value; break;
        default: ((double*)column)[index] = value;
    }
}

// The value with which an operand starts. Every precision holds it exactly, except on a dominant diagonal.
double initial(const Stored& operand, size_t number, int member, int i, int j, int part) {
    if (i < 0 || j < 0 || operand.fill == zeros) return 0;
    uint64_t hash = number;
    for (const int index : {member, i, j, part}) hash = (hash + index + 1) * 0x9e3779b97f4a7c15, hash ^= hash >> 29;
    const double value = (int(hash % 2048) - 1023.5) / 1024;
    if (operand.fill == swaps) return i + 1 + hash % (operand.rows - i);
    if (operand.fill == positive) return 1 + std::abs(value);
    if (operand.fill == dominant && i == j) return part ? 0 : value + 2 + 2 * std::min(operand.rows, operand.cols);
    return value;
}

}  // namespace

Case::Case(const char* routine, std::vector<Trial> trials, void (*body)(Call&, int, int, int, int, magma_queue_t)) {
    cases().push_back({routine, trials, body});
}

struct Runner {
    // Visits each element of an operand, through a copy on the host of each contiguous piece.
    template <class Visit>
    static void each_element(Call& call, const Stored& operand, bool is_writing, Visit visit) {
        const bool is_one_piece = operand.ld == size_t(operand.rows) && operand.stride == operand.ld * operand.cols;
        const size_t length = operand.rows * (is_one_piece ? size_t(operand.cols) * call.count : 1);
        const size_t size = operand.element_bytes;
        std::vector<char> piece(length * size);
        size_t done = 0;
        char* at = nullptr;
        for (int member = 0; member < call.count; member++)
            for (int j = 0; j < operand.cols; j++) {
                if (done == 0) {
                    at = operand.at + (member * operand.stride + j * operand.ld) * size;
                    if (!is_writing && operand.is_on_host) memcpy(piece.data(), at, piece.size());
                    if (!is_writing && !operand.is_on_host)
                        magma_getvector(length, size, at, 1, piece.data(), 1, call.queue);
                }
                const int short_member = call.short_index(member, call.count),
                          short_j = call.short_index(j, operand.cols);
                for (int i = 0; i < operand.rows; i++, done++)
                    for (int part = 0; part < parts(operand); part++)
                        visit(piece.data(), done * parts(operand) + part, short_member,
                              call.short_index(i, operand.rows), short_j, part);
                if (done < length) continue;
                if (is_writing && operand.is_on_host) memcpy(at, piece.data(), piece.size());
                if (is_writing && !operand.is_on_host)
                    magma_setvector(length, size, piece.data(), 1, at, 1, call.queue);
                done = 0;
            }
    }

    static void release(Call& call) {
        for (void* memory : call.device_scratch) magma_free(memory);
        for (const auto& [memory, bytes] : call.mappings) munmap(memory, bytes);
        for (const Stored& operand : call.operands)
            if (!operand.is_on_host) magma_free(operand.at);
    }

    // Returns the values of each operand, after it has checked that the routine did something.
    static std::vector<std::vector<double>> outcome(Call& call) {
        std::vector<std::vector<double>> all(call.operands.size());
        bool has_effect = !call.results.empty();
        for (size_t number = 0; number < all.size(); number++) {
            const Stored& operand = call.operands[number];
            each_element(call, operand, false, [&](char* piece, size_t index, int member, int i, int j, int part) {
                all[number].push_back(read(operand, piece, index));
                has_effect |= std::abs(all[number].back() - initial(operand, number, member, i, j, part)) > 1e-3;
            });
        }
        if (!has_effect) fail("the small call changes nothing\n%s", "");
        return all;
    }

    static bool is_close(double found, double expected) {
        return std::abs(found - expected) <= 1e-8 * (1 + std::abs(expected));
    }

    static void compare(Call& small, Call& large) {
        const auto expected = outcome(small);
        for (size_t number = 0; number < expected.size(); number++) {
            const Stored &operand = large.operands[number], &model = small.operands[number];
            each_element(large, operand, false, [&](char* piece, size_t index, int member, int i, int j, int part) {
                const size_t place = ((size_t(member) * model.cols + j) * model.rows + i) * parts(model) + part;
                const double wanted = i < 0 || j < 0 ? 0 : expected[number][place];
                double found = read(operand, piece, index);
                if (operand.type == Type::integer && is_long(found)) found = large.short_index(found - 1, large.m) + 1;
                if (!is_close(found, wanted))
                    fail("operand %zu has %.17g, and the small call has %.17g at (%d, %d) of member %d\n", number,
                         found, wanted, i, j, member);
            });
        }
        for (size_t i = 0; i < small.results.size(); i++)
            if (!is_close(large.results[i], small.results[i]))
                fail("result %zu is %.17g, and the small call's is %.17g\n", i, large.results[i], small.results[i]);
    }

    static void run(const Registered& tried, const Trial& trial) {
        magma_init();
        magma_queue_t queue;
        magma_queue_create(0, &queue);
        // Each entry is the option that is taken, and the number of options.
        std::vector<std::pair<size_t, size_t>> choices;
        do {
            Call small, large;
            for (Call* call : {&small, &large}) {
                static_cast<Trial&>(*call) = trial;
                call->queue = queue, call->choices = &choices, call->is_spaced = trial.is_far && call == &large;
                for (int* size : {&call->m, &call->n, &call->k, &call->count})
                    if (call == &small && is_long(*size)) *size = short_size;
                tried.body(*call, call->m, call->n, call->k, call->count, queue);
                magma_queue_sync(queue);
            }
            compare(small, large);
            release(small), release(large);
            while (!choices.empty() && ++choices.back().first == choices.back().second) choices.pop_back();
        } while (!choices.empty());
    }
};

int Call::short_index(int index, int size) const {
    if (!is_long(size) || index < period) return index;
    if (!is_padded) return period + index % period;
    return index < size - period ? -1 : short_size - (size - index);
}

const Stored& Call::store(Stored operand) {
    operand.ld = operand.rows;
    operand.stride = operand.ld * operand.cols;
    // The members of a batch lie under each other, so that they share their pages.
    if (is_spaced && operand.layout == spaced) operand.ld = spacing, operand.stride = operand.rows;
    if (is_spaced && operand.layout == strided) operand.stride = far_apart;
    // Several of MAGMA's kernels read a little past their matrix, as a GPU's granules allow.
    operand.bytes = ((count - 1) * operand.stride + operand.cols * operand.ld + 64) * operand.element_bytes;
    operand.at = (char*)(operand.is_on_host ? host_scratch(operand.bytes) : sparse_device_memory(operand.bytes));
    Runner::each_element(*this, operand, true, [&](char* piece, size_t index, int member, int i, int j, int part) {
        Stored model = operand;
        model.rows = is_long(model.rows) ? short_size : model.rows;
        model.cols = is_long(model.cols) ? short_size : model.cols;
        write(operand, piece, index, initial(model, operands.size(), member, i, j, part));
    });
    operands.push_back(operand);
    return operands.back();
}

void* Call::scratch(size_t bytes) {
    void* memory;
    ok(magma_malloc(&memory, bytes));
    device_scratch.push_back(memory);
    return memory;
}

void* Call::host_scratch(size_t bytes) {
    mappings.push_back({sparse_host_memory(bytes + 1), bytes + 1});
    return mappings.back().first;
}

int* Call::varied(int size) {
    std::vector<int> sizes(count + 1, size);
    if (size != short_size && !is_long(size))
        for (int member = 0; member < count; member++) sizes[member] -= short_index(member, count) % 2;
    return upload(sizes);
}

size_t Call::next_choice(size_t options) {
    if (!is_far) return option % options;
    if (chosen == choices->size()) choices->push_back({0, options});
    return (*choices)[chosen++].first;
}

magma_side_t Call::side() {
    return is_far ? choose({MagmaLeft, MagmaRight}) : strcmp(name, "rows") == 0 ? MagmaRight : MagmaLeft;
}

void Call::ok(int status) {
    if (status != 0) fail("the status is %d\n", status);
}

int main(int count, char** words) {
    const bool is_listing = count == 2 && strcmp(words[1], "--list") == 0;
    int ran = 0, wrong = 0;
    for (const Registered& each : cases()) {
        if (is_listing) puts(each.routine);
        for (const Trial& trial : each.trials) {
            const std::string name = std::string(each.routine) + " " + trial.name;
            const auto is_named = [&](const char* word) { return name.find(word) != name.npos; };
            if (is_listing || (count > 1 && std::none_of(words + 1, words + count, is_named))) continue;
            if (fork() == 0) {
                // MAGMA advises on the standard output against large matrices in a batch.
                if (!freopen("/dev/null", "w", stdout)) abort();
                Runner::run(each, trial);
                _exit(0);
            }
            int status = -1;
            rusage usage;
            wait3(&status, 0, &usage);
            printf("%s %s %d x %d x %d, %d of them, %ld s, %ld MB\n", status == 0 ? "right" : "WRONG", name.c_str(),
                   trial.m, trial.n, trial.k, trial.count, usage.ru_utime.tv_sec + usage.ru_stime.tv_sec,
                   usage.ru_maxrss / 1024);
            fflush(stdout);
            ran++, wrong += status != 0;
        }
    }
    if (!is_listing) printf("%d trials, %d wrong\n", ran, wrong);
    return !is_listing && (ran == 0 || wrong > 0);
}
