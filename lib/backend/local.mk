libferry_la_SOURCES += \
    lib/backend/helper.c \
    lib/backend/helper.h \
    lib/backend/cpu_launch.h \
    lib/backend/device.h \
    lib/backend/task.h \
    lib/backend/transfer.c \
    lib/backend/transfer.h
device_sources += lib/backend/cpu_launch.c lib/backend/device.c lib/backend/task.c
