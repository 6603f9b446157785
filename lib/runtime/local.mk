libferry_la_SOURCES += \
    lib/runtime/context.c \
    lib/runtime/context.h \
    lib/runtime/declared.c \
    lib/runtime/declared.h \
    lib/runtime/device.c \
    lib/runtime/device.h \
    lib/runtime/extensions.h \
    lib/runtime/last_thread.c \
    lib/runtime/last_thread.h \
    lib/runtime/libgomp.c \
    lib/runtime/libgomp.h \
    lib/runtime/libomp.c \
    lib/runtime/libomp.h \
    lib/runtime/other_runtime.c \
    lib/runtime/other_runtime.h \
    lib/runtime/present_table.c \
    lib/runtime/present_table.h \
    lib/runtime/raw_memory.c \
    lib/runtime/raw_memory.h \
    lib/runtime/requires.h \
    lib/runtime/standard.h \
    lib/runtime/task.c \
    lib/runtime/task.h \
    lib/runtime/thread_state.c \
    lib/runtime/thread_state.h \
    lib/runtime/threads.c \
    lib/runtime/threads.h \
    lib/runtime/transfer.c \
    lib/runtime/transfer.h \
    lib/runtime/worker.c \
    lib/runtime/worker.h

if FERRY_OFFLOAD
device_sources += lib/runtime/standard.c
else
libferry_la_SOURCES += lib/runtime/host_only.c
endif

if FERRY_RUNTIME_STANDARD
libferry_la_SOURCES += lib/runtime/none.c
endif
if FERRY_RUNTIME_LLVM
device_sources += lib/runtime/llvm.c
endif
if FERRY_RUNTIME_GNU
device_sources += lib/runtime/gnu.c
endif
