/* A fault gives only the first byte that an instruction touches. */
#ifndef FERRY_SANITIZE_INSTRUCTION_H
#define FERRY_SANITIZE_INSTRUCTION_H

/* How many bytes an x86-64 instruction is sure to touch: a whole vector if it moves one or does
   plain arithmetic on one, and otherwise 1. */
int instruction_bytes(const unsigned char *code);

#endif
