libferry_la_SOURCES += \
    lib/transfer/batch_run.c \
    lib/transfer/batch_run.h \
    lib/transfer/crossing.c \
    lib/transfer/crossing.h \
    lib/transfer/packing.c \
    lib/transfer/packing.h \
    lib/transfer/pass_run.c \
    lib/transfer/pass_run.h
