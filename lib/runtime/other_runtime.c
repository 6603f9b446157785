/* A compiler turns each `target` construct into a call of its runtime, so the functions that a file
   imports tell whose constructs it has. Host OpenMP imports none of these. */
#include "runtime/other_runtime.h"

#include "core/count.h"
#include "core/error.h"
#include "runtime/imports.h"
#include "runtime/present_table.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

static const struct family {
    const char *prefix, *runtime, *compilers, *cure;
} families[] = {
    {"GOMP_target", "libgomp", "GCC", "CC=gcc FC=gfortran"},
    {"__tgt_target", "libomptarget", "Clang", "CC=clang"},
};

enum { FAMILIES = COUNT_OF(families) };

struct survey {
    uint64_t version;         /* of the loaded files, when it was made */
    unsigned ours, found;     /* a bit for each family */
    char file[FAMILIES][128]; /* the first that has it */
};

struct search {
    struct survey *survey;
    int family;
};

static void note_file(const struct loaded_file *file, void *context)
{
    const struct search *const search = context;
    struct survey *const survey = search->survey;
    const unsigned bit = 1U << search->family;
    if (file_holds(file, families))
        survey->ours |= bit;
    if (!(survey->found & bit))
        (void)snprintf(survey->file[search->family], sizeof *survey->file, "%s", file->name);
    survey->found |= bit;
}

/* The lock is not held over a survey, as a constructor that dlopen runs may call Ferry. */
static struct survey current_survey(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct survey latest;
    const uint64_t version = loaded_files_version();
    pthread_mutex_lock(&lock);
    struct survey survey = latest;
    pthread_mutex_unlock(&lock);
    if (survey.version == version)
        return survey;

    survey = (struct survey){.version = version};
    for (int i = 0; i < FAMILIES; i++)
        each_importer(families[i].prefix, note_file, &(struct search){&survey, i});
    pthread_mutex_lock(&lock);
    latest = survey;
    pthread_mutex_unlock(&lock);
    return survey;
}

ferry_status other_runtime_check(int device)
{
    const struct survey survey = current_survey();
    /* A third compiler's runtime may serve either family's calls. */
    for (int i = 0; survey.ours && i < FAMILIES; i++)
        if (survey.found & ~survey.ours & 1U << i && !present_everywhere(device))
            return FAIL(
                FERRY_ERR_UNSUPPORTED,
                "%s has target constructs built by %s, "
                "whose runtime (%s) will not see Ferry's mappings; configure Ferry with %s, "
                "or build those constructs with Ferry's compiler and ferry-offload's flags",
                survey.file[i], families[i].compilers, families[i].runtime, families[i].cure);
    return FERRY_OK;
}
