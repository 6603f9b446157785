libferry_la_SOURCES += \
    lib/managed/accesses.c \
    lib/managed/acquire.c \
    lib/managed/array.c \
    lib/managed/coherence.c \
    lib/managed/lock.c \
    lib/managed/residency.c \
    lib/managed/state.h
