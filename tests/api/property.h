/* What property tests share. To compare their results with those of another setting: a process has
   one, so the test first runs in a child with the other, which records them. */
#ifndef FERRY_TESTS_PROPERTY_H
#define FERRY_TESTS_PROPERTY_H

#include <stddef.h>

/* Runs `trials` in both processes. It must draw the same cases in each. */
#define AGAINST_PLAIN_SHAPE(trials) against_child(__func__, "FERRY_SHAPE=plain", trials)
#define AGAINST_COMPILED(trials)    against_child(__func__, "FERRY_COMPILE=always", trials)
void against_child(const char *test, const char *setting, void (*trials)(void));

/* What the child had at this point of the trials, valid until the next call. In the child, and
   outside such trials, it is `result` itself. */
const void *child_result(const void *result, size_t bytes);

#endif
