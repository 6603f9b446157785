libferry_la_SOURCES += \
    lib/layout/cpu_plan.c \
    lib/layout/cpu_plan.h \
    lib/layout/cpu_walk.c \
    lib/layout/cpu_walk.h \
    lib/layout/describe.c \
    lib/layout/move.c \
    lib/layout/move.h \
    lib/layout/nest.c \
    lib/layout/nest.h \
    lib/layout/overlap.c \
    lib/layout/overlap.h \
    lib/layout/view.c \
    lib/layout/view.h \
    lib/layout/wire.c \
    lib/layout/wire.h
