#ifndef FERRY_MEMORY_POINTER_H
#define FERRY_MEMORY_POINTER_H

#include <ferry/base.h>

/* Fails with the reason why the current call cannot free `ptr`. */
__attribute__((cold)) ferry_status pointer_refuse_to_free(const void *ptr);

#endif
