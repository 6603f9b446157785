libferry_la_SOURCES += \
    lib/runtime/device.h \
    lib/runtime/helper.c \
    lib/runtime/helper.h \
    lib/runtime/present_table.h \
    lib/runtime/raw_memory.c \
    lib/runtime/raw_memory.h \
    lib/runtime/task.h \
    lib/runtime/transfer.c \
    lib/runtime/transfer.h
device_sources += \
    lib/runtime/device.c \
    lib/runtime/present_table.c \
    lib/runtime/task.c
