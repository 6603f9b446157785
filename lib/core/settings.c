#include "core/settings.h"

#include "core/count.h"
#include "core/error.h"
#include "core/size.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)

struct settings settings;

/* A blank variable counts as unset. */
static const char *variable(const char *name)
{
    const char *const text = getenv(name);
    return text && *skip_spaces(text) ? text : NULL;
}

static bool is_word(const char *text, const char *word)
{
    text = skip_spaces(text);
    return strncasecmp(text, word, strlen(word)) == 0 && !*skip_spaces(text + strlen(word));
}

static ferry_status read_number(const char *name, int64_t least, int64_t most, int64_t *value)
{
    const char *const text = variable(name);
    if (!text)
        return FERRY_OK;
    if (!parse_size(text, value) || *value < least || *value > most)
        return FAIL(FERRY_ERR_SETTING,
                    "%s is \"%.100s\"; it takes a whole number from %lld to %lld, which may end in "
                    "K, M or G",
                    name, text, (long long)least, (long long)most);
    return FERRY_OK;
}

static ferry_status read_shape(void)
{
    /* The CPU shape is host code, which standard OpenMP cannot run on a device. */
    const bool has_cpu = !FERRY_OFFLOAD || (FERRY_OFFLOAD_CPU && !FERRY_RUNTIME_STANDARD);
    settings.host_shape = FERRY_SHAPE_CPU;
    settings.device_shape = has_cpu           ? FERRY_SHAPE_CPU
                            : FERRY_GPU_SHAPE ? FERRY_SHAPE_GPU
                                              : FERRY_SHAPE_PLAIN;
    const char *const text = variable("FERRY_SHAPE");
    if (!text || is_word(text, "auto") || (is_word(text, "cpu") && has_cpu))
        return FERRY_OK;
    if (is_word(text, "plain"))
        settings.host_shape = settings.device_shape = FERRY_SHAPE_PLAIN;
    else if (is_word(text, "gpu") && FERRY_GPU_SHAPE)
        settings.device_shape = FERRY_SHAPE_GPU;
    else if (is_word(text, "cpu") || is_word(text, "gpu"))
        return FAIL(FERRY_ERR_SETTING,
                    "FERRY_SHAPE is \"%.100s\", but no device of a build for \"%s\" with the %s "
                    "runtime runs that shape",
                    text, FERRY_TARGETS, FERRY_RUNTIME);
    else
        return FAIL(FERRY_ERR_SETTING,
                    "FERRY_SHAPE is \"%.100s\"; it takes auto, plain, cpu or gpu", text);
    return FERRY_OK;
}

static enum cpu_isa widest_isa(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    if (!FERRY_X86_DISPATCH || !__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return ISA_BASE;
    const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
    return avx512 ? ISA_AVX512 : ISA_AVX2;
#else
    return ISA_BASE;
#endif
}

static bool is_amd(void)
{
#ifdef __x86_64__
    __builtin_cpu_init();
    return __builtin_cpu_is("amd");
#else
    return false;
#endif
}

/* The setting is a ceiling, so that one job script serves unlike nodes. */
static ferry_status read_isa(void)
{
    const char *const text = variable("FERRY_CPU_ISA");
    settings.isa = widest_isa();
    if (!text || is_word(text, "auto") || is_word(text, "avx512") || is_word(text, "avx-512"))
        return FERRY_OK;
    if (is_word(text, "base"))
        settings.isa = ISA_BASE;
    else if (!is_word(text, "avx2"))
        return FAIL(FERRY_ERR_SETTING,
                    "FERRY_CPU_ISA is \"%.100s\"; it takes auto, base, avx2 or avx512", text);
    else if (settings.isa == ISA_AVX512)
        settings.isa = ISA_AVX2;
    return FERRY_OK;
}

enum position { SWITCHED_OFF, SWITCHED_ON, NO_SWITCH };

static enum position position_of(const char *text)
{
    static const char *const switches[][2] = {
        {"off", "on"},   {"no", "yes"},         {"false", "true"},     {"n", "y"},
        {"f", "t"},      {".false.", ".true."}, {"disable", "enable"}, {"disabled", "enabled"},
        {"none", "all"},
    };
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        for (enum position position = SWITCHED_OFF; position < NO_SWITCH; position++)
            if (is_word(text, switches[i][position]))
                return position;
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    return *skip_spaces(end) ? NO_SWITCH : number ? SWITCHED_ON : SWITCHED_OFF;
}

/* A switch is not a file's name. */
static const char *read_path(const char *name, const char *default_path)
{
    const char *const text = variable(name);
    const enum position position = text ? position_of(text) : SWITCHED_OFF;
    return position == NO_SWITCH ? text : position == SWITCHED_ON ? default_path : NULL;
}

/* For a path that is used later, when the program may be in another folder. */
static const char *from_root(const char *path, char *room)
{
    if (!path || *path == '/' || !getcwd(room, PATH_MAX))
        return path;
    const size_t used = strlen(room);
    return snprintf(room + used, PATH_MAX - used, "/%s", path) < (int)(PATH_MAX - used) ? room
                                                                                        : path;
}

static ferry_status read_compiling(void)
{
    static char record_path[PATH_MAX], temporary_folder[PATH_MAX];
    const char *const text = variable("FERRY_COMPILE"), *const folder = variable("TMPDIR");
    settings.compiler = variable("FERRY_CC");
    settings.record_path = from_root(read_path("FERRY_RECORD", "ferry-kernels.c"), record_path);
    settings.temporary_folder = from_root(folder ? folder : "/tmp", temporary_folder);
    settings.compile = COMPILE_AUTO;
    if (!text || is_word(text, "auto"))
        return FERRY_OK;
    if (is_word(text, "always"))
        settings.compile = COMPILE_ALWAYS;
    else if (is_word(text, "never") || position_of(text) == SWITCHED_OFF)
        settings.compile = COMPILE_OFF;
    else
        return FAIL(FERRY_ERR_SETTING, "FERRY_COMPILE is \"%.100s\"; it takes auto, always or off",
                    text);
    return FERRY_OK;
}

ferry_status settings_read(void)
{
    settings.caches = caches_read("/sys/devices/system/cpu/cpu0/cache");
    settings.is_amd = is_amd();
    /* AMD's first cache grew to 48 KiB with Zen 5, and can await more lines since. */
    settings.spares_first_cache = settings.is_amd && settings.caches.first <= 32 * KIB;
    /* A result is worth keeping while it and its source leave a quarter of the cache to others. */
    settings.streaming_bytes = settings.caches.last / 8 * 3;
    settings.staging_bytes = 64 * MIB;
    settings.trace_path = read_path("FERRY_TRACE", "ferry-trace.json");
    TRY(read_shape());
    TRY(read_isa());
    TRY(read_compiling());
    TRY(read_number("FERRY_STREAMING_BYTES", 0, INT64_MAX, &settings.streaming_bytes));
    TRY(read_number("FERRY_STAGING_BYTES", KIB, 64 * MIB, &settings.staging_bytes));
    TRY(read_number("FERRY_GPU_THREADS", 0, 1024, &settings.gpu_threads));
    return read_number("FERRY_GPU_TEAMS", 0, INT32_MAX, &settings.gpu_teams);
}
