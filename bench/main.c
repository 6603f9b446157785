/* ferry-bench: options, and the choice of suites and places. */
#include "harness.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#if FERRY_LIBOMP
#include <omp.h>
#endif

enum { MAX_SUITES = 16 };

struct options options;

static struct suite {
    const char *name;
    int order;
    void (*run)(void);
    bool chosen;
} suites[MAX_SUITES];
static int suite_count;

void bench_add_suite(const char *name, int order, void (*run)(void))
{
    int at = suite_count++;
    for (; at > 0 && suites[at - 1].order > order; at--)
        suites[at] = suites[at - 1];
    suites[at] = (struct suite){name, order, run, false};
}

int bench_places(int places[2])
{
    int count = 0;
    if (!options.skip_host && options.device != FERRY_HOST)
        places[count++] = FERRY_HOST;
    places[count++] = options.device;
    return count;
}

bool bench_shares_memory(int device)
{
    int64_t kind = 0;
    CHECK(ferry_device_get(device, FERRY_DEVICE_KIND, &kind));
    return kind == FERRY_KIND_HOST || kind == FERRY_KIND_CPU;
}

void *bench_alloc(int device, size_t bytes)
{
    void *memory = NULL;
    CHECK(ferry_alloc(device, FERRY_MEM_DEVICE, bytes, &memory));
    CHECK(ferry_fill(FERRY_ARRAY((char *)memory, device, (int64_t)bytes), "", FERRY_NOW));
    return memory;
}

static void print_usage(FILE *out)
{
    fputs("Usage: ferry-bench [OPTION]... [SUITE]...\n"
          "Times Ferry and its peers in turns, and prints the ratios beside their targets.\n\n"
          "  --csv          write CSV to standard output, and progress to standard error\n"
          "  --device N     measure device N, or \"host\", in place of the default device\n"
          "  --skip-host    leave out the host's rows\n"
          "  --match TEXT   run only the cases whose names contain TEXT\n"
          "  --cases FILE   take the layout suite's permutations from FILE, one a line:\n"
          "                 the rank, the axes, then the input's extents; # starts a comment\n"
          "  --blas FILE    time against the fastest of these shared libraries, at most 4; by\n"
          "                 default libopenblas.so.0 and libmkl_rt.so, if the loader finds them\n"
          "  --quick        use small sizes, only to show that everything runs\n"
          "  --strict       exit with 1 if a target is missed\n\n"
          "Suites, by default all:",
          out);
    for (int i = 0; i < suite_count; i++)
        fprintf(out, " %s", suites[i].name);
    fputc('\n', out);
}

static int device_named(const char *text)
{
    if (text && strcasecmp(text, "host") == 0)
        return FERRY_HOST;
    int count = 0;
    CHECK(ferry_device_count(&count));
    if (count == 0 && FERRY_OFFLOAD)
        bench_fail("this build for %s sees no device; ferry-info says why, and --device host "
                   "measures the host",
                   ferry_build_targets());
    if (!text)
        return ferry_default_device();
    char *end = NULL;
    const long device = strtol(text, &end, 10);
    if (end == text || *end || device < 0 || device >= count)
        bench_fail("--device is \"%s\"; it takes \"host\" or the number of one of the %d devices",
                   text, count);
    return (int)device;
}

static void choose_suites(char *words)
{
    for (const char *name = strtok(words, ", "); name; name = strtok(NULL, ", ")) {
        int i = 0;
        while (i < suite_count && strcasecmp(suites[i].name, name) != 0)
            i++;
        if (i == suite_count)
            bench_fail("there is no suite \"%s\"; --help lists them", name);
        suites[i].chosen = true;
    }
}

int main(int argc, char **argv)
{
    static const struct option known[] = {
        {"csv", no_argument, NULL, 'c'},         {"device", required_argument, NULL, 'd'},
        {"skip-host", no_argument, NULL, 'k'},   {"match", required_argument, NULL, 'm'},
        {"cases", required_argument, NULL, 'f'}, {"blas", required_argument, NULL, 'b'},
        {"quick", no_argument, NULL, 'q'},       {"strict", no_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},        {NULL, 0, NULL, 0},
    };
    bool csv = false;
    bool strict = false;
    const char *device = NULL;
    int libraries = 0;
    for (int option; (option = getopt_long_only(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'h' || option == '?') {
            print_usage(option == 'h' ? stdout : stderr);
            return option == 'h' ? 0 : 2;
        }
        csv |= option == 'c';
        strict |= option == 's';
        options.quick |= option == 'q';
        options.skip_host |= option == 'k';
        device = option == 'd' ? optarg : device;
        options.match = option == 'm' ? optarg : options.match;
        options.cases = option == 'f' ? optarg : options.cases;
        if (option == 'b' && libraries == MAX_BLAS)
            bench_fail("--blas is given more than %d times", MAX_BLAS);
        if (option == 'b')
            options.blas[libraries++] = optarg;
    }
    for (int i = optind; i < argc; i++)
        choose_suites(argv[i]);
    options.device = device_named(device);

#if FERRY_LIBOMP
    /* Idle threads would spin for 200 ms, through the next contender's turn. */
    kmp_set_blocktime(10);
#endif
    int64_t vector_bytes = 0;
    CHECK(ferry_device_get(options.device, FERRY_DEVICE_VECTOR_BYTES, &vector_bytes));
    bench_note("Ferry for %s, on the %s, with %d-byte vectors", ferry_build_targets(),
               ferry_device_name(options.device), (int)vector_bytes);
    bench_start_output(csv);
    for (int i = 0; i < suite_count; i++) {
        if (suites[i].chosen || optind == argc) {
            bench_start_suite(suites[i].name);
            suites[i].run();
        }
    }
    return bench_finish_output() > 0 && strict;
}
