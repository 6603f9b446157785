/* The checks that operations share. Each name is the argument's, for messages. */
#ifndef FERRY_API_CHECK_H
#define FERRY_API_CHECK_H

#include <ferry/view.h>

/* The view is valid, its device exists, and it stays inside any block of Ferry's that it is in. */
ferry_status check_input(const char *name, const ferry_view *view);

/* As check_input, and the view does not overlap itself. */
ferry_status check_output(const char *name, const ferry_view *view);

/* Two checked views share no byte. */
ferry_status check_apart(const char *out_name, const ferry_view *out, const char *in_name,
                         const ferry_view *in);

/* Two checked views of equal extents are identical, or share no byte. */
ferry_status check_identical_or_apart(const char *out_name, const ferry_view *out,
                                      const char *in_name, const ferry_view *in);

#endif
