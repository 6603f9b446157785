#include "core/ranks.h"

#include "core/count.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { BAD_RANK = -2 };

struct launcher {
    const char *local, *global, *local_size;
    bool hosts_others; /* its variables may be those of a batch script, or of another's daemon */
};

/* A rank inherits the variables of every launcher around its own, so the inner ones come first. */
static const struct launcher launchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", false},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_RANK", NULL, false},
    {"MVP_COMM_WORLD_LOCAL_RANK", "MVP_COMM_WORLD_RANK", NULL, false},
    {"MPI_LOCALRANKID", "PMI_RANK", "MPI_LOCALNRANKS", false},
    {"MPT_LRANK", "MPT_MPI_RANK", NULL, false},
    {"PLE_RANK_ON_NODE", "PMIX_RANK", NULL, false},
    {"FLUX_TASK_LOCAL_ID", "FLUX_TASK_RANK", NULL, true},
    {"JSM_NAMESPACE_LOCAL_RANK", "JSM_NAMESPACE_RANK", NULL, true},
    {"PALS_LOCAL_RANKID", "PALS_RANKID", NULL, true},
    {"PMI_LOCAL_RANK", "PMI_RANK", NULL, false},
    {"PMIX_LOCAL_RANK", "PMIX_RANK", NULL, false},
    {"SLURM_LOCALID", "SLURM_PROCID", NULL, true},
};

/* The rank that the MPI library will be given, whoever the launcher is. */
static const char *const mpi_ranks[] = {"PMIX_RANK", "PMI_RANK", "PMI_ID", "ALPS_APP_PE",
                                        "MP_CHILD"};

enum {
    LAUNCHERS = COUNT_OF(launchers),
    MPI_RANKS = COUNT_OF(mpi_ranks),
};

static int number_in(const char *variable)
{
    static const char blanks[] = " \t\r\n";
    const char *const text = variable ? getenv(variable) : NULL;
    if (!text || !text[strspn(text, blanks)])
        return NO_RANK;
    char *end = NULL;
    const long number = strtol(text, &end, 10);
    return end[strspn(end, blanks)] || number < 0 || number > INT_MAX ? BAD_RANK : (int)number;
}

static bool contradicts_mpi(int rank)
{
    bool differs = false;
    for (int i = 0; i < MPI_RANKS && rank >= 0; i++) {
        const int other = number_in(mpi_ranks[i]);
        if (other == rank)
            return false;
        differs |= other >= 0;
    }
    return differs;
}

static bool started_this_process(const struct launcher *launcher)
{
    if (number_in(launcher->local) == NO_RANK)
        return false;
    if (launcher->hosts_others)
        return !contradicts_mpi(number_in(launcher->global));
    /* Flux is itself started by an MPI launcher, as one process a node. */
    return number_in(launcher->local_size) != 1 || number_in("FLUX_TASK_LOCAL_ID") < 0;
}

static void offer_global(struct ranks *ranks, const char *variable)
{
    const int rank = number_in(variable);
    if (ranks->global == NO_RANK && rank >= 0) {
        ranks->global = rank;
        ranks->global_variable = variable;
    }
}

struct ranks launcher_ranks(void)
{
    struct ranks ranks = {.global = NO_RANK, .local = NO_RANK};
    const char *local = NULL;
    for (int i = 0; i < LAUNCHERS && !local; i++) {
        if (started_this_process(&launchers[i])) {
            local = launchers[i].local;
            offer_global(&ranks, launchers[i].global);
        }
    }
    for (int i = 0; i < MPI_RANKS; i++)
        offer_global(&ranks, mpi_ranks[i]);
    for (int i = 0; i < LAUNCHERS && !local; i++)
        offer_global(&ranks, launchers[i].global);

    if (number_in("FERRY_LOCAL_RANK") != NO_RANK)
        local = "FERRY_LOCAL_RANK";
    if (number_in(local) == BAD_RANK)
        ranks.bad_variable = local;
    else
        ranks.local = number_in(local);
    return ranks;
}
