/* The FERRY_ environment variables and the processor, read once by the first call. */
#ifndef FERRY_CORE_SETTINGS_H
#define FERRY_CORE_SETTINGS_H

#include "core/caches.h"

#include <ferry/device.h>

#include <stdbool.h>

enum cpu_isa { ISA_BASE, ISA_AVX2, ISA_AVX512 };

enum compile_policy { COMPILE_AUTO, COMPILE_ALWAYS, COMPILE_OFF };

struct settings {
    int host_shape;          /* FERRY_SHAPE, or the best that the build has: a FERRY_SHAPE_ value */
    int device_shape;        /* likewise */
    enum cpu_isa isa;        /* FERRY_CPU_ISA, or the widest that the processor has */
    int64_t streaming_bytes; /* FERRY_STREAMING_BYTES: larger outputs bypass the CPU's caches */
    int64_t staging_bytes;   /* FERRY_STAGING_BYTES: all buffers of one staged transfer */
    int64_t gpu_threads;     /* FERRY_GPU_THREADS: threads a team, or 0 for each kernel's choice */
    int64_t gpu_teams;       /* FERRY_GPU_TEAMS: the most teams a launch, or 0 likewise */
    const char *trace_path;  /* FERRY_TRACE, or null */
    enum compile_policy compile;  /* FERRY_COMPILE */
    const char *compiler;         /* FERRY_CC, or null */
    const char *record_path;      /* FERRY_RECORD, or null */
    const char *temporary_folder; /* TMPDIR, or /tmp */
    struct caches caches;
    /* Its first cache can await only a few lines, so a prefetch from memory into that one holds up
       the loads and stores. */
    bool spares_first_cache;
    bool is_amd; /* some loops differ by the processor's maker */
};

extern struct settings settings;

ferry_status settings_read(void);

#endif
