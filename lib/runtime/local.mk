libferry_la_SOURCES += \
    lib/runtime/context.c \
    lib/runtime/context.h \
    lib/runtime/declared.c \
    lib/runtime/declared.h \
    lib/runtime/device.c \
    lib/runtime/device.h \
    lib/runtime/extensions.h \
    lib/runtime/imports.c \
    lib/runtime/imports.h \
    lib/runtime/last_thread.c \
    lib/runtime/last_thread.h \
    lib/runtime/libgomp.c \
    lib/runtime/libgomp.h \
    lib/runtime/libomp.c \
    lib/runtime/libomp.h \
    lib/runtime/loading.c \
    lib/runtime/loading.h \
    lib/runtime/one_image.h \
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
    lib/runtime/team_mark.c \
    lib/runtime/team_mark.h \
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

# libferry-kernels.a, which one_image.h explains. It has the library's device code, not yet compiled
# for a GPU, and none of its host code.
EXTRA_DIST += lib/runtime/kernel_slots.c
if FERRY_ONE_IMAGE
libferry_la_SOURCES += lib/runtime/one_image.c
libferry_la_LDFLAGS += -Wl,--wrap=GOMP_offload_register_ver,--wrap=GOMP_offload_unregister_ver
kernels_archive = lib/runtime/libferry-kernels.a
kernels_archivedir = $(libdir)
kernels_archive_DATA = $(kernels_archive)
kernels_link_flags = -Wl,$(kernels_archive)
CLEANFILES += $(kernels_archive) lib/runtime/device_code.o lib/runtime/device_code.h

lib/runtime/device_code.o: $(lib_libdevice_la_OBJECTS)
	$(AM_V_GEN)$(LD) -r $(join $(dir $^),$(patsubst %.lo,.libs/%.o,$(notdir $^))) -o $@

lib/runtime/device_code.h: lib/runtime/device_code.o
	$(AM_V_GEN)$(OBJDUMP) -h $< | awk -v sum="$$(cksum <$<)" ' \
	    BEGIN { split(sum, word); print "#define DEVICE_CODE_CHECKSUM " word[1] "U" } \
	    $$2 == ".gnu.offload_funcs" { print "#define FUNCTION_TABLE_BYTES 0x" $$3 } \
	    $$2 == ".gnu.offload_vars" { print "#define VARIABLE_TABLE_BYTES 0x" $$3 }' >$@

$(filter %-one_image.lo,$(libferry_la_OBJECTS)): lib/runtime/device_code.h

$(kernels_archive): lib/runtime/kernel_slots.c lib/runtime/one_image.h lib/runtime/device_code.h
	$(AM_V_AR)$(OBJCOPY) --strip-all --only-section='.gnu.offload_lto_*' lib/runtime/device_code.o $@.code
	$(AM_V_at)$(CC) -I. $(include_flags) $(CPPFLAGS) $(WARNING_CFLAGS) $(CFLAGS) -fno-lto -fPIC -c $< -o $@.slots
	$(AM_V_at)$(LD) -r -z noexecstack $@.slots $@.code -o $(@D)/ferry-kernels.o
	$(AM_V_at)rm -f $@ && $(AR) crs $@ $(@D)/ferry-kernels.o && rm $@.slots $@.code $(@D)/ferry-kernels.o
endif
