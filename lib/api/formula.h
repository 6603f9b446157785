#ifndef FERRY_API_FORMULA_H
#define FERRY_API_FORMULA_H

#include <ferry/formula.h>

/* ferry_eval, under the name of the call that has been entered. */
ferry_status submit_formula(const char *text, int count, const ferry_operand *operands,
                            ferry_stream *stream);

/* For libferry-fortran: ferry_eval and ferry_eval_explain, with positions that count from 1. */
FERRY_API ferry_status ferry_private_eval_from_1(const char *formula, int count,
                                                 const ferry_operand *operands,
                                                 ferry_stream *stream);
FERRY_API ferry_status ferry_private_explain_from_1(const char *formula, int count,
                                                    const ferry_operand *operands, char *text,
                                                    size_t capacity);

#endif
