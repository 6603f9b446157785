/* Controls of the strict device, which is preloaded under every test in cpu builds. Without it
 * they do nothing, so a test that needs them starts with require_strict(). */
#ifndef FERRY_TESTS_STRICT_H
#define FERRY_TESTS_STRICT_H

#include "sanitize/state.h"

bool strict_present(void);

/* Lifts the cap, the delays and all faults, and starts the counts again. */
void strict_reset(void);

/* Lets each device hold at most this many bytes; 0 lifts the cap. */
void strict_cap(size_t bytes);

/* Fails the nth call of this kind from now (1 is the next), once; 0 cancels. */
void strict_fail(enum strict_fault fault, int64_t nth);

/* Whether the failure that the last strict_fail() of this kind asked for has happened. */
bool strict_failed(enum strict_fault fault);

/* Makes about half of all launches and transfers first sleep for up to this long; 0 stops it. */
void strict_delay(int64_t max_microseconds);

/* Says that the case commits this kind of mistake on purpose, so that it is not reported. It holds
 * until the case ends, or strict_allow_none(). */
void strict_allow(enum finding_kind kind);
void strict_allow_none(void);

/* How many there have been since the program began, allowed or not. */
int64_t strict_findings(enum finding_kind kind);

/* Without the strict device it skips the test, as an assertion on a count could not fail. */
int64_t strict_count(enum strict_counter counter);

#endif
