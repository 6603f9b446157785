/* The names that users give their callbacks. They last as long as those of Ferry's own calls, so
   that caller.call can be either. */
#ifndef FERRY_CORE_NAMES_H
#define FERRY_CORE_NAMES_H

enum { MAX_KEPT_NAMES = 1 << 16 };

/* A copy, cut at the end of a character to NAME_TEXT_BYTES; null if there is no room for another.
 */
const char *name_keep(const char *text);

#endif
