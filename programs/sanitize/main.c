/* ferry-sanitize: checks its options, and becomes the program with the library preloaded. */
#include "sanitize/options.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libferry-sanitize.so"

/* As env and timeout have them. */
enum { EXIT_TROUBLE = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char usage[] =
    "usage: ferry-sanitize [OPTION...] PROGRAM [ARGUMENT...]\n"
    "Runs a program that uses Ferry, and reports the mistakes that would show on a GPU.\n"
    "\n"
    "  --device-memory=SIZE  let each device hold at most SIZE, such as 512M or 2GiB\n"
    "  --fail-alloc=N        fail the Nth ferry_alloc, ferry_pool_alloc or ferry_map\n"
    "  --skip=KIND,...       leave out the reports of those kinds: host-access, pointer,\n"
    "                        refused, race, early, unwritten, region, leak\n"
    "  --overlap             let queued work run beside the host; some reports then\n"
    "                        depend on timing\n"
    "  --help, --version\n"
    "\n"
    "The exit status is not 0 after an error, and otherwise the program's own.\n";

static const char *const blind_spots =
    FERRY_OFFLOAD_CPU ? NULL
    : FERRY_OFFLOAD
        ? "this Ferry is built for GPUs, so it checks only for races, freed pool blocks, another "
          "runtime's regions and leaks. It cannot see the host touch device memory or queued data, "
          "host memory given as device memory, unwritten memory or regions that ran on the host"
        : "this Ferry is built for the host alone. With no device it cannot see the host touch "
          "device memory, host memory given as device memory, or where target regions run";

_Noreturn static void give_up(const char *subject, const char *problem)
{
    (void)fprintf(stderr, "ferry-sanitize: %s: %s\n", subject, problem);
    exit(EXIT_TROUBLE);
}

static char *joined(const char *first, const char *between, const char *last)
{
    char *text = NULL;
    if (asprintf(&text, "%s%s%s", first, between, last) < 0)
        give_up("memory", strerror(errno));
    return text;
}

static void set_variable(const char *name, const char *value)
{
    if (setenv(name, value, 1))
        give_up(name, strerror(errno));
}

static void extend_variable(const char *name, const char *separator, const char *value, bool front)
{
    const char *const old = getenv(name);
    char *const text = !old || !*old ? joined(value, "", "")
                       : front       ? joined(value, separator, old)
                                     : joined(old, separator, value);
    set_variable(name, text);
    free(text);
}

/* The way from where this program is installed to where its library is, so that a tree may move. */
static char *installed_folder(const char *own_folder)
{
    const char *const from = BINDIR "/", *const to = PKGLIBDIR "/";
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    char *way = joined(own_folder, "", "");
    for (size_t i = shared; from[i]; i++) {
        if (from[i] == '/' && from[i - 1] != '/') {
            char *const longer = joined(way, "/", "..");
            free(way);
            way = longer;
        }
    }
    char *const folder = joined(way, "/", to + shared);
    free(way);
    return folder;
}

static void preload(const char *folder)
{
    if (strpbrk(folder, ":;"))
        give_up(folder, "the loader cannot preload from a path that holds ':' or ';'");
    /* LD_PRELOAD ends a path at a space, and LD_LIBRARY_PATH does not. */
    const bool has_space = strchr(folder, ' ') != NULL;
    if (has_space)
        extend_variable("LD_LIBRARY_PATH", ":", folder, false);
    char *const path = joined(folder, "/", LIBRARY);
    extend_variable("LD_PRELOAD", ":", has_space ? LIBRARY : path, true);
    free(path);
}

static void find_and_preload(void)
{
    char own[PATH_MAX];
    if (!realpath("/proc/self/exe", own))
        give_up("/proc/self/exe", strerror(errno));
    *strrchr(own, '/') = '\0';
    char *const folders[] = {installed_folder(own), joined(own, "/", ".libs") /* not installed */};
    for (int i = 0; i < 2; i++) {
        char *const path = joined(folders[i], "/", LIBRARY);
        const bool found = access(path, R_OK) == 0;
        free(path);
        if (found) {
            preload(folders[i]);
            free(folders[0]);
            free(folders[1]);
            return;
        }
    }
    give_up(folders[0], "it does not hold " LIBRARY);
}

/* Returns how many words it took: a value may be the next. */
static int take_option(char *const *words)
{
    struct options options = {0};
    const bool apart = !strchr(words[0], '=') && words[1] && option_parse(&options, words[0]);
    char *const word = joined(words[0], apart ? "=" : "", apart ? words[1] : "");
    const char *const problem = option_parse(&options, word);
    if (problem)
        give_up(words[0], problem);
    extend_variable(OPTIONS_VARIABLE, " ", word, false);
    free(word);
    return 1 + apart;
}

int main(int argc, char **argv)
{
    int first = 1;
    while (first < argc && argv[first][0] == '-') {
        if (strcmp(argv[first], "--help") == 0 || strcmp(argv[first], "-h") == 0)
            return fputs(usage, stdout) < 0;
        if (strcmp(argv[first], "--version") == 0)
            return puts("ferry-sanitize " PACKAGE_VERSION " (" FERRY_TARGETS ")") < 0;
        if (strcmp(argv[first], "--") == 0) {
            first++;
            break;
        }
        first += take_option(&argv[first]);
    }
    if (first >= argc) {
        (void)fputs(usage, stderr);
        return EXIT_TROUBLE;
    }

    find_and_preload();
    /* AddressSanitizer wants to be loaded first, and works behind this library all the same. */
    extend_variable("ASAN_OPTIONS", ":", "verify_asan_link_order=0", true);
    /* Open MPI 4 and 5 would have the kernel copy between ranks, which fails on a guarded page. */
    (void)setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none", 0);
    (void)setenv("OMPI_MCA_smsc", "^cma", 0);
    if (blind_spots)
        (void)fprintf(stderr, "ferry-sanitize: note: %s. A build with --with-offload=cpu can.\n",
                      blind_spots);
    execvp(argv[first], &argv[first]);
    const int error = errno;
    (void)fprintf(stderr, "ferry-sanitize: cannot run %s: %s\n", argv[first], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
