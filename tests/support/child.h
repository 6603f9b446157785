/* Runs one test again in a new process, for cases that change the process or need its start. */
#ifndef FERRY_TESTS_CHILD_H
#define FERRY_TESTS_CHILD_H

#include <stdbool.h>

/* main sets this to argv[0]. */
extern const char *child_program;

bool is_child(void);

/* Runs the calling test in a child, with these "NAME=value" settings or NULL; it must pass. */
#define RUN_CHILD(...) run_child(__func__, (const char *const[]){__VA_ARGS__, NULL})
void run_child(const char *test, const char *const *settings);

/* The rest of the calling test runs in a child. */
#define CONTINUE_IN_CHILD(...)                                                                     \
    do {                                                                                           \
        if (!is_child()) {                                                                         \
            RUN_CHILD(__VA_ARGS__);                                                                \
            return;                                                                                \
        }                                                                                          \
    } while (0)

#endif
