/* The stand-in for NVIDIA's driver, as its emulator and the tests see it. */
#ifndef FERRY_TESTS_STAND_IN_H
#define FERRY_TESTS_STAND_IN_H

#include <stdbool.h>
#include <stddef.h>

/* The next transfer on that GPU stops half way, and its wait says so. A test finds this function
   with dlsym, in libcuda.so. */
void stand_in_spoil_next_transfer(int gpu);

/* emulator.c defines these, where it is linked in. The first is false if it cannot run the kernel.
   The second gives the address of one of the image's variables, or null. */
__attribute__((weak)) bool emulator_run(const char *name, unsigned teams, unsigned threads,
                                        const void *arguments, size_t bytes);
__attribute__((weak)) void *emulator_variable(const char *name);

#endif
