// Turns a driver's shapes and options into its list of cases.
#include "cases.h"

#include <algorithm>
#include <random>
#include <set>

#include "routines.h"

const char* name_of(Input input) {
    const char* names[] = {"ordinary",        "singular", "zero", "diagonal", "rank-one",
                           "ill-conditioned", "tiny",     "huge", "nan"};
    return names[int(input)];
}

Shapes operator+(Shapes first, const Shapes& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

Shapes costly(Shapes shapes) {
    for (Shape& shape : shapes) shape.costly = true;
    return shapes;
}

Shapes squares_around(const std::vector<int>& switches, int k) {
    Shapes shapes;
    for (int s : switches) shapes = shapes + Shapes{{s, s, k}, {s + 1, s + 1, k}};
    return shapes;
}

Shapes shapes_around(const std::vector<int>& switches) {
    Shapes shapes = squares_around(switches);
    for (int s : switches) shapes = shapes + Shapes{{s + 38, s + 1}, {s + 1, s + 38}};
    return shapes;
}

char Case::option(const char* key, char otherwise) const {
    auto found = options.find(key);
    return found == options.end() ? otherwise : found->second[0];
}

std::string Driver::routine(char letter) const {
    if (name[0] == '=') return name[1] == letter ? name.substr(1) : "";
    return in_precision(name, letter);
}

std::vector<Driver>& drivers() {
    static std::vector<Driver> all;
    return all;
}

static uint64_t seed_for(const std::string& name, uint64_t seed) {
    for (char letter : name) seed = (seed ^ letter) * 0x100000001b3;
    return seed;
}

static std::vector<Options> combinations(const Options& options) {
    std::vector<Options> all(1);
    for (const auto& [key, values] : options) {
        std::vector<Options> longer;
        for (Options each : all) {
            for (char value : values) each[key] = value, longer.push_back(each);
        }
        all = longer;
    }
    return all;
}

static Case make_case(const Driver& driver, const Shape& shape, const Options& options, Input input, uint64_t seed,
                      bool far = false) {
    using std::to_string;
    Case c{driver.routine(precision) + "/" + to_string(shape.m) + "x" + to_string(shape.n),
           shape,
           options,
           driver.traits,
           {}};
    if (shape.k) c.name += ",k=" + to_string(shape.k);
    if (shape.kl || shape.ku) c.name += ",kl=" + to_string(shape.kl) + ",ku=" + to_string(shape.ku);
    for (const auto& [key, value] : options) c.name += "," + key + "=" + value;
    c.name += std::string("/") + (far ? "far" : name_of(input));
    if (far) c.traits |= Far;
    seed = seed_for(c.name, seed);
    if (seed >> 40 & 1) c.traits |= Tight;
    c.members = {{shape.m, shape.n, input, seed}};
    // The ordinary neighbours show that one matrix's failure stays its own. Small matrices share a block of threads.
    int neighbours = !c.has(Batched) ? 0 : shape.n <= 33 && shape.m <= 33 ? 2 : 1;
    for (int i = 1; i <= neighbours; i++) {
        int divisor = c.has(VariableSizes) ? i + 1 : 1;
        Member other{(shape.m + divisor - 1) / divisor, (shape.n + divisor - 1) / divisor, Input::Ordinary, seed + i};
        c.members.insert(i == 1 ? c.members.begin() : c.members.end(), other);
    }
    return c;
}

// An ordinary matrix of each shape meets every combination of options. So does each other input, unless there are
// more than 16, or 8 past order 100: the seed then chooses that many. A far matrix is an ordinary one, spread out.
std::vector<Case> cases_of(const Driver& driver, uint64_t seed) {
    std::vector<Options> all = combinations(driver.options);
    std::mt19937_64 random(seed_for(driver.routine(precision), seed));
    std::vector<Case> cases;
    std::set<std::string> names;
    auto keep = [&](const Case& c) {
        if (names.insert(c.name).second) cases.push_back(c);
    };
    for (const Shape& shape : driver.shapes()) {
        std::shuffle(all.begin(), all.end(), random);
        for (const Options& options : all) {
            keep(make_case(driver, shape, options, Input::Ordinary, seed));
            if (shape.costly) break;
        }
        if (shape.m == 0 || shape.n == 0) continue;
        auto keep_some = [&](Input input, bool far) {
            std::shuffle(all.begin(), all.end(), random);
            for (size_t j = 0; j < std::min<size_t>(all.size(), shape.costly ? 1 : shape.n > 100 ? 8 : 16); j++) {
                keep(make_case(driver, shape, all[j], input, seed, far));
            }
        };
        for (int i = int(Input::Singular); i <= int(shape.costly ? Input::Singular : Input::NotANumber); i++) {
            if ((driver.traits & NeverSingular) && (Input(i) == Input::Singular || Input(i) == Input::Zero)) continue;
            if (!(driver.traits & AnyRank) && Input(i) == Input::RankOne) continue;
            if ((driver.traits & WellConditioned) && Input(i) == Input::IllConditioned) continue;
            keep_some(Input(i), false);
        }
        if (!(driver.traits & NeverFar)) keep_some(Input::Ordinary, true);
    }
    return cases;
}
