/* What the launcher of a parallel job says of this process. It needs only the C library. */
#ifndef FERRY_CORE_RANKS_H
#define FERRY_CORE_RANKS_H

enum { NO_RANK = -1 };

struct ranks {
    int global, local;           /* in the job and in the node, or NO_RANK */
    const char *global_variable; /* where `global` came from */
    const char *bad_variable;    /* a local rank's, if it holds no rank; else null */
};

/* Reads the environment afresh. */
struct ranks launcher_ranks(void);

#endif
