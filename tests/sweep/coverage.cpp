// Holds the sweep's list of drivers against MAGMA's headers, so that a driver cannot be forgotten.
#include "coverage.h"

#include <dlfcn.h>
#include <regex.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "cases.h"

// The names of the solvers, the eigensolvers, the SVDs, and the factorisations and inverses behind them.
static const char* is_driver =
    "^[sdczhx]{1,3}t?((ge|gb|po|he|sy)(sv|tr[fsi])|trtri|gels|gglse|ge(qr|lq|ql)[fs]|geqp3|ggrqf|gegqr|(or|un)[gm](qr|"
    "lq|ql|rq)|"
    "(he|sy)(ev|gv|trd)|geev|gesdd)";

// The first pattern that matches a driver without cases gives the reason.
static const std::pair<const char*, const char*> reasons[] = {
    {"_mgpu|(or|un)[gm]qr_m$", "They spread a matrix over several GPUs, and the emulator has one"},
    {"_expert|_work$|_nocheck$", "A driver that has cases calls them with its own workspace and block size"},
    {"_(rec)?panel|_rectile|_fused|_small|_sliding|_lp(in|out)|_(lower|upper)_|_fillin|_cpu$|trd_[hs][beyz]|(or|un)[gm]"
     "qr_2stage",
     "They are steps of a driver that has cases"},
    {"^[sdcz](geqr[fs]3?_gpu|ggrqf|(he|sy)tr[fs]_nopiv_gpu)$|^(ds|zc)getrs_gpu$|^xshgetrf|^shpotrf",
     "A driver that has cases calls them, and they are judged by its answer"},
    {"trd2_gpu$", "From order 3,000 it launches thousands of large kernels, which would take the emulator hours"},
    {"_aasen$|gegqr_gpu$|^(ht?|xhs)getrf_gpu$",
     "No solver or eigensolver calls them by default, and LAPACK has no routine with the same output"},
};

static bool matches(const std::string& name, const char* pattern) {
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB)) abort();
    const bool found = regexec(&compiled, name.c_str(), 0, nullptr, 0) == 0;
    regfree(&compiled);
    return found;
}

bool report_coverage(const char* include_folder) {
    std::set<std::string> declared;
    for (const auto& entry : std::filesystem::directory_iterator(include_folder)) {
        std::ifstream header(entry.path());
        // MAGMA's headers start each function's name on a new line, or right after its type.
        for (std::string word; header >> word;) {
            const size_t bracket = word.find('(');
            if (word.rfind("magma_", 0) == 0 && bracket != word.npos) declared.insert(word.substr(6, bracket - 6));
        }
    }
    std::set<std::string> swept;
    for (const Driver& driver : drivers()) {
        for (char letter : {'s', 'd', 'c', 'z'}) swept.insert(driver.routine(letter));
    }
    const char* forgotten = "NOT COVERED, and no reason is given";
    std::map<std::string, std::string> left_out;
    int covered = 0;
    for (const std::string& name : declared) {
        if (!matches(name, is_driver) || matches(name, "_recommend_|_getworksize$")) continue;
        const char* reason = swept.count(name) ? nullptr : forgotten;
        for (const auto& [pattern, text] : reasons) {
            if (reason == forgotten && matches(name, pattern)) reason = text;
        }
        if (reason == forgotten && !dlsym(RTLD_DEFAULT, ("magma_" + name).c_str()))
            reason = "The headers declare them, but the library does not have them";
        if (reason)
            left_out[reason] += " " + name;
        else
            covered++;
    }
    printf("%d of the headers' drivers have cases. These do not:\n", covered);
    for (const auto& [reason, names] : left_out) printf("\n%s:%s\n", reason.c_str(), names.c_str());
    return covered > 0 && !left_out.count(forgotten);
}
