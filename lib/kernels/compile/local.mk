libferry_la_SOURCES += \
    lib/kernels/compile/child.c \
    lib/kernels/compile/child.h \
    lib/kernels/compile/choice.c \
    lib/kernels/compile/choice.h \
    lib/kernels/compile/compiler.c \
    lib/kernels/compile/compiler.h \
    lib/kernels/compile/entry.h \
    lib/kernels/compile/prelude.h \
    lib/kernels/compile/queue.c \
    lib/kernels/compile/queue.h \
    lib/kernels/compile/recorded.c \
    lib/kernels/compile/recorded.h
libferry_la_LIBADD += $(DL_LIBS)
nodist_libferry_la_SOURCES += emitted/private.c
EXTRA_DIST += lib/kernels/compile/elements.inc lib/kernels/compile/kernel.inc
dist_noinst_SCRIPTS += lib/kernels/compile/gather
CLEANFILES += emitted/command.h emitted/private.c emitted/stamps.h emitted/ferry/private/*

emitted/stamps.h: emitted/private.c
	@touch $@
emitted/private.c: lib/kernels/compile/gather lib/formula/emit.c config.h \
    $(wildcard $(foreach folders,* */* */*/*,$(addprefix $(srcdir)/lib/$(folders)/*,.h .inc)))
	$(AM_V_GEN)$(SHELL) $(srcdir)/lib/kernels/compile/gather $(srcdir)

# How the library starts the compiler. The path is that of today, as a job's PATH may have another.
emitted/command.h: Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && printf '#define KERNEL_%s "%s"\n' \
	    CC "$$(command -v $(firstword $(CC))) $(wordlist 2,$(words $(CC)),$(CC))" \
	    AVX2_FLAGS '$(AVX2_CFLAGS)' AVX512_FLAGS '$(AVX512_CFLAGS)' LIBRARIES '$(MATHS_LIBS)' \
	    OPENMP_FLAGS '$(OPENMP_CFLAGS) $(OPENMP_LDFLAGS)' \
	    OFFLOAD_FLAGS '$(OPENMP_CFLAGS) $(OFFLOAD_CFLAGS) $(MATHS_OFFLOAD_CFLAGS) $(gpu_compile_flags) $(OPENMP_LDFLAGS) $(OFFLOAD_LDFLAGS)' | \
	    sed 's/ *"$$/"/' >$@

$(filter lib/kernels/compile/%,$(libferry_la_OBJECTS)): emitted/command.h emitted/stamps.h
steps: emitted/command.h emitted/stamps.h

# A recorded file includes these.
install-data-local: install-private-headers
uninstall-local: uninstall-private-headers
.PHONY: install-private-headers uninstall-private-headers
install-private-headers: emitted/private.c uninstall-private-headers
	$(MKDIR_P) '$(DESTDIR)$(pkgincludedir)/private'
	$(INSTALL_HEADER) emitted/ferry/private/* '$(DESTDIR)$(pkgincludedir)/private'
uninstall-private-headers:
	rm -rf '$(DESTDIR)$(pkgincludedir)/private'
