/* ferry-sanitize: checks its options, and becomes the program with the library preloaded. */
#include "sanitize/options.h"

#include <errno.h>
#include <getopt.h>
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
    "                        bounds, refused, race, early, unwritten, region, leak\n"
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

static void extend_variable(const char *name, const char *separator, const char *value, bool front)
{
    const char *const old = getenv(name);
    char *const text = !old || !*old ? joined(value, "", "")
                       : front       ? joined(value, separator, old)
                                     : joined(old, separator, value);
    if (setenv(name, text, 1))
        give_up(name, strerror(errno));
    free(text);
}

static bool preload(const char *folder)
{
    char *const path = joined(folder, "/", LIBRARY);
    const bool found = access(path, R_OK) == 0, has_space = strchr(folder, ' ') != NULL;
    if (found && strpbrk(folder, ":;"))
        give_up(folder, "the loader cannot preload from a path that holds ':' or ';'");
    /* LD_PRELOAD ends a path at a space, and LD_LIBRARY_PATH does not. */
    if (found && has_space)
        extend_variable("LD_LIBRARY_PATH", ":", folder, false);
    if (found)
        extend_variable("LD_PRELOAD", ":", has_space ? LIBRARY : path, true);
    free(path);
    return found;
}

/* It takes the way from where this program is installed to where its library is, so that a tree may
   move. Before it is installed, the library is where libtool built it. */
static void find_and_preload(void)
{
    static const char from[] = BINDIR "/", to[] = PKGLIBDIR "/";
    char own[PATH_MAX], folder[PATH_MAX + 2 * sizeof from + sizeof to];
    if (!realpath("/proc/self/exe", own))
        give_up("/proc/self/exe", strerror(errno));
    char *const name = strrchr(own, '/') + 1, *end = mempcpy(folder, own, (size_t)(name - own));
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == to[i]; i++)
        shared = from[i] == '/' ? i + 1 : shared;
    for (size_t i = shared; from[i]; i++)
        end = from[i] == '/' && from[i - 1] != '/' ? stpcpy(end, "../") : end;
    stpcpy(end, to + shared);
    (void)snprintf(name, sizeof own - (size_t)(name - own), ".libs");
    if (!preload(folder) && !preload(own))
        give_up(folder, "it does not hold " LIBRARY);
}

/* Checks it, and hands it to the library. */
static void pass_option_on(const char *name, const char *value)
{
    char *word = NULL;
    if (asprintf(&word, "--%s%s%s", name, value ? "=" : "", value ? value : "") < 0)
        give_up("memory", strerror(errno));
    const char *const problem = option_parse(&(struct options){0}, word);
    if (problem)
        give_up(word, problem);
    extend_variable(OPTIONS_VARIABLE, " ", word, false);
    free(word);
}

int main(int argc, char **argv)
{
    static const struct option known[] = {{"device-memory", required_argument, NULL, 0},
                                          {"fail-alloc", required_argument, NULL, 0},
                                          {"skip", required_argument, NULL, 0},
                                          {"overlap", no_argument, NULL, 0},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'v'},
                                          {0}};
    for (int option, which = 0; (option = getopt_long(argc, argv, "+h", known, &which)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'v')
            return puts("ferry-sanitize " PACKAGE_VERSION " (" FERRY_TARGETS ")") < 0;
        if (option == '?')
            return EXIT_TROUBLE; /* getopt_long has said why */
        pass_option_on(known[which].name, optarg);
    }
    if (optind >= argc) {
        (void)fputs(usage, stderr);
        return EXIT_TROUBLE;
    }

    find_and_preload();
    /* AddressSanitizer wants to be loaded first, and works behind this library all the same. */
    extend_variable("ASAN_OPTIONS", ":", "verify_asan_link_order=0", true);
    /* Open MPI 4 and 5 would have the kernel copy between ranks, which fails on a guarded page. */
    (void)setenv("OMPI_MCA_btl_vader_single_copy_mechanism", "none", 0);
    (void)setenv("OMPI_MCA_smsc", "^cma", 0);
    /* Each change of protection would interrupt the threads that spin, and cost four times as much.
     */
    (void)setenv("OMP_WAIT_POLICY", "passive", 0);
    if (blind_spots)
        (void)fprintf(stderr, "ferry-sanitize: note: %s. A build with --with-offload=cpu can.\n",
                      blind_spots);
    execvp(argv[optind], &argv[optind]);
    const int error = errno;
    (void)fprintf(stderr, "ferry-sanitize: cannot run %s: %s\n", argv[optind], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
