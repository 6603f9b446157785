#if 0
Older callers of deviceXlib include this. The calls that Ferry offers need no macro.
It is no comment, as flang takes none of C in fixed form.
#endif
