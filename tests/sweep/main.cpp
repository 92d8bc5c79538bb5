// Compares MAGMA's dense drivers with LAPACK. build.sh builds it, and tests/e2e/sweep.rs runs it.
//
//     sweep [OPTION...] [PATTERN...]     runs the cases whose names match a pattern, or all of them
//     sweep --coverage INCLUDE_FOLDER    says which of the headers' drivers have no cases, and why
//
// --quick leaves out the costly shapes, --list only prints the names, and --verbose prints every verdict and its time.
// A pattern is one of bash's with extglob, such as "?gesv_gpu/*/@(tiny|huge)", or just a routine's name.
// MAGMA_BUILD_TEST_SEED chooses the matrices. A case's name and the seed are enough to run it again.
#include <fnmatch.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "checks.h"
#include "coverage.h"

enum Verdict { Passed, Failed, Skipped, Refused };
// A case that ends by another status, such as that of a library which calls exit(0), has failed.
static const int first_status = 40;

static Verdict run_here(const Driver& driver, const Case& c, int cpu_seconds) {
    const rlimit cpu{rlim_t(cpu_seconds), rlim_t(cpu_seconds + 1)}, no_core{0, 0};
    setrlimit(RLIMIT_CPU, &cpu);
    setrlimit(RLIMIT_CORE, &no_core);
    alarm(10 * cpu_seconds);  // for threads that wait for each other
    try {
        magma_queue_create(0, &queue);
        return run(driver, c) ? Passed : Refused;
    } catch (const Failure& failure) {
        printf("%s\n", failure.reason.c_str());
        return Failed;
    } catch (const Missing& missing) {
        printf("the library lacks %s\n", missing.routine.c_str());
        return Skipped;
    }
}

// Each case has a process of its own, so a crash, a hang or a damaged heap ends only that case.
static Verdict run_apart(const Driver& driver, const Case& c, bool verbose) {
    FILE* output = tmpfile();
    fflush(stdout);
    const pid_t child = output ? fork() : -1;
    if (child < 0) perror("sweep"), exit(2);
    if (child == 0) {
        dup2(fileno(output), 1), dup2(fileno(output), 2);
        const Verdict verdict = run_here(driver, c, c.shape.costly ? 300 : 20);
        fflush(stdout);
        _exit(first_status + verdict);
    }
    int status;
    rusage usage;
    wait4(child, &status, 0, &usage);
    const int code = WIFEXITED(status) ? WEXITSTATUS(status) - first_status : -1;
    const bool ended_well = code >= Passed && code <= Refused;
    const Verdict verdict = ended_well ? Verdict(code) : Failed;
    if (verbose || verdict == Failed || verdict == Skipped) {
        const char* words[] = {"passed", "FAILED", "skipped", "refused"};
        printf("%s %s:", words[verdict], c.name.c_str());
        if (WIFSIGNALED(status)) {
            const int signal = WTERMSIG(status);
            printf(" %s.", signal == SIGXCPU || signal == SIGALRM ? "It hung" : strsignal(signal));
        } else if (!ended_well) {
            printf(" It ended the program.");
        }
        // The end of what it printed, on one line.
        if (fseek(output, -500, SEEK_END)) rewind(output);
        for (int letter = ' '; letter != EOF; letter = getc(output)) putchar(letter == '\n' ? ' ' : letter);
        const timeval user = usage.ru_utime, system = usage.ru_stime;
        if (verbose) printf("(%.3f s)", user.tv_sec + system.tv_sec + (user.tv_usec + system.tv_usec) / 1e6);
        putchar('\n');
    }
    fclose(output);
    return verdict;
}

int main(int argc, char** argv) {
    if (argc == 3 && !strcmp(argv[1], "--coverage")) return report_coverage(argv[2]) ? 0 : 1;
    bool list = false, quick = false, verbose = false;
    std::vector<std::string> patterns;
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "--list"))
            list = true;
        else if (!strcmp(argv[i], "--quick"))
            quick = true;
        else if (!strcmp(argv[i], "--verbose"))
            verbose = true;
        else
            patterns.push_back(argv[i]);
    }
    // With `part` "/", only the routine's part of each pattern is compared.
    auto wanted = [&](const std::string& name, const char* part) {
        for (const std::string& pattern : patterns) {
            if (!fnmatch(pattern.substr(0, pattern.find_first_of(part)).c_str(), name.c_str(), FNM_EXTMATCH))
                return true;
        }
        return patterns.empty();
    };
    const char* seed_text = getenv("MAGMA_BUILD_TEST_SEED");
    const unsigned long long seed = seed_text ? std::stoull(seed_text) : 11;
    magma_init();
    int totals[4] = {}, lacking = 0;
    std::set<std::string> routines;
    for (char letter : {'d', 'z', 's', 'c'}) {
        precision = letter;
        for (const Driver& driver : drivers()) {
            const std::string routine = driver.routine(letter);
            if (routine.empty() || !wanted(routine, "/")) continue;
            try {
                symbol("magma_" + routine);
                for (const Case& c : cases_of(driver, seed)) {
                    if ((quick && c.shape.costly) || (!wanted(routine, "") && !wanted(c.name, ""))) continue;
                    if (list)
                        puts(c.name.c_str());
                    else
                        totals[run_apart(driver, c, verbose)]++;
                }
                routines.insert(routine);
            } catch (const Missing& missing) {
                printf("skipped %s: the library lacks %s\n", routine.c_str(), missing.routine.c_str());
                lacking++;
            }
        }
    }
    if (list) return 0;
    printf(
        "seed %llu: %zu routines run, %d skipped; %d cases passed, %d refused as documented, %d skipped, %d failed\n",
        seed, routines.size(), lacking, totals[Passed], totals[Refused], totals[Skipped], totals[Failed]);
    if (totals[Passed] + totals[Refused] + totals[Failed] == 0) return puts("No case was run."), 2;
    return totals[Failed] ? 1 : 0;
}
