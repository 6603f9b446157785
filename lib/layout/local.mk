libferry_la_SOURCES += \
    lib/layout/move.c \
    lib/layout/move.h \
    lib/layout/nest.c \
    lib/layout/nest.h \
    lib/layout/overlap.c \
    lib/layout/overlap.h \
    lib/layout/span.c \
    lib/layout/regions.c \
    lib/layout/regions.h \
    lib/layout/view.c \
    lib/layout/view.h
