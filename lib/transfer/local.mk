libferry_la_SOURCES += \
    lib/transfer/batch_run.c \
    lib/transfer/crossing.c \
    lib/transfer/crossing.h \
    lib/transfer/packing.c \
    lib/transfer/packing.h
