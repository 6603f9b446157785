/* The options, as the command checks them and the preloaded library reads them. */
#ifndef FERRY_SANITIZE_OPTIONS_H
#define FERRY_SANITIZE_OPTIONS_H

#include "sanitize/state.h"

/* Holds the options, with spaces between them. */
#define OPTIONS_VARIABLE "FERRY_SANITIZE"

struct options {
    size_t device_memory; /* 0 for no cap */
    int64_t fail_alloc;   /* 0 for none */
    unsigned skipped;     /* a bit for each kind of finding */
    bool overlap;         /* a call that queues work does not wait for it */
};

extern const char *const finding_names[FINDING_KINDS];

/* Takes one "--name" or "--name=value". Returns null, or what is wrong with it. */
const char *option_parse(struct options *options, const char *word);

#endif
