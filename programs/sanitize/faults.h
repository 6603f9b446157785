/* The handler of the faults that protected pages cause. It stays in front of the program's own. */
#ifndef FERRY_SANITIZE_FAULTS_H
#define FERRY_SANITIZE_FAULTS_H

#include "sanitize/access.h"
#include "sanitize/tool.h"

/* Elsewhere a fault is taken for a read where that is the safe guess, and otherwise for a write. */
#ifdef __x86_64__
enum { FAULTS_TELL_WRITES = 1 };
#else
enum { FAULTS_TELL_WRITES = 0 };
#endif

/* A fault kills a thread that blocks its signal, so the program only believes that it has. */
extern THREAD_LOCAL bool believes_faults_blocked;
void faults_unblock(void);

/* Installs it, once. */
void faults_prepare(void);

/* While the changes add up to more than 0, this thread runs work in which a right program faults.
   That must get through, whatever the program has done with the signal and its stacks. */
void faults_expect(int change);

/* A guard may outlive its array on this thread's stack, and the handler then has no room there. */
void faults_mind_stack(struct span array);

#endif
