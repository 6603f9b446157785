#ifndef FERRY_API_FORMULA_H
#define FERRY_API_FORMULA_H

#include <ferry/formula.h>

/* ferry_eval, under the name of the call that has been entered. */
ferry_status submit_formula(const char *text, int count, const ferry_operand *operands,
                            ferry_stream *stream);

#endif
