/* Counters by which the last of several threads or teams learns that it is the last, and so may
   join what they all found. A reduction thus needs one launch. OpenMP's reduction clause would fix
   no order of the terms, and allocates at each launch.

   Scratch memory would need a launch to clear it. So a shape keeps rows of counters in its image,
   which are zero when a device loads that, and each launch leaves them so. */
#ifndef FERRY_KERNELS_ARRIVALS_H
#define FERRY_KERNELS_ARRIVALS_H

enum { COUNTER_ROWS = 16 }; /* launches that can count at once; more wait their turn */

/* On the host, round a launch. The first gives a row that no other launch is using. */
int take_counters(void);
void return_counters(int row);

#endif
