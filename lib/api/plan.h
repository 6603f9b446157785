#ifndef FERRY_API_PLAN_H
#define FERRY_API_PLAN_H

/* For a reset: gives back the tables of the device's plans, which can then only be destroyed. No
   work is pending. */
void plans_release_device(int device);

#endif
