libferry_la_SOURCES += \
    lib/ops/batch.c \
    lib/ops/batch.h \
    lib/ops/batch_run.c \
    lib/ops/check.c \
    lib/ops/check.h \
    lib/ops/copy.c \
    lib/ops/copy.h \
    lib/ops/crossing.c \
    lib/ops/crossing.h \
    lib/ops/device.c \
    lib/ops/device.h \
    lib/ops/plan.c
