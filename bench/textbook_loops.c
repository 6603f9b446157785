#include "textbook.h"

// NOLINTBEGIN(bugprone-macro-parentheses): they are clauses
#define LOOP(clauses)         TEXTBOOK(clauses device(operands->device))
#define ARRAYS(...)           is_device_ptr(__VA_ARGS__)
#define TOTAL(operator, name) reduction(operator: name) map(tofrom : name)
// NOLINTEND(bugprone-macro-parentheses)
#define LOOPS_TABLE textbook_loops

#include "fused_loops.inc"
