libferry_la_SOURCES += \
    lib/core/arithmetic.h \
    lib/core/clock.h \
    lib/core/counters.c \
    lib/core/counters.h \
    lib/core/entry.c \
    lib/core/entry.h \
    lib/core/error.c \
    lib/core/error.h \
    lib/core/handle.c \
    lib/core/handle.h \
    lib/core/launcher.c \
    lib/core/launcher.h \
    lib/core/fp_state.h \
    lib/core/names.c \
    lib/core/names.h \
    lib/core/observer.h \
    lib/core/list.h \
    lib/core/progress.c \
    lib/core/progress.h \
    lib/core/ranges.c \
    lib/core/ranges.h \
    lib/core/settings.c \
    lib/core/settings.h \
    lib/core/trace.c \
    lib/core/trace.h \
    lib/core/trace_file.c \
    lib/core/trace_file.h
