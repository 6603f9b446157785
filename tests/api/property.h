/* What property tests share. To compare their results with the plain shape's: a process has one
   shape, so the test first runs in a child with FERRY_SHAPE=plain, which records them. */
#ifndef FERRY_TESTS_PROPERTY_H
#define FERRY_TESTS_PROPERTY_H

#include <stddef.h>

/* Runs `trials` in both processes. It must draw the same cases in any shape. */
#define AGAINST_PLAIN_SHAPE(trials) against_plain_shape(__func__, trials)
void against_plain_shape(const char *test, void (*trials)(void));

/* What the plain shape had at this point of the trials, valid until the next call. In the child,
   and outside such trials, it is `result` itself. */
const void *plain_result(const void *result, size_t bytes);

#endif
