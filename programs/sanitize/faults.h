/* The handler of the faults that protected pages cause. It stays in front of the program's own. */
#ifndef FERRY_SANITIZE_FAULTS_H
#define FERRY_SANITIZE_FAULTS_H

/* Only there can a process step over one of its own instructions. */
#ifdef __x86_64__
enum { CAN_LEND_PAGES = 1 };
#else
enum { CAN_LEND_PAGES = 0 };
#endif

/* Installs it, once. */
void faults_prepare(void);

#endif
