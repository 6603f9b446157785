libferry_la_SOURCES += \
    lib/stream/busy.c \
    lib/stream/callback.c \
    lib/stream/event.c \
    lib/stream/exit.c \
    lib/stream/internal.h \
    lib/stream/lifetime.c \
    lib/stream/properties.c \
    lib/stream/queue.c \
    lib/stream/queue.h \
    lib/stream/run.c \
    lib/stream/stream.h \
    lib/stream/submit.c \
    lib/stream/tasks.c \
    lib/stream/update.c \
    lib/stream/wait.c
