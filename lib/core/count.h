#ifndef FERRY_CORE_COUNT_H
#define FERRY_CORE_COUNT_H

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#endif
