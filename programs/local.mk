bin_PROGRAMS += programs/info/ferry-info
programs_info_ferry_info_SOURCES = programs/info/main.c programs/info/images.c programs/info/info.h \
                           programs/info/no_device.c
programs_info_ferry_info_LDFLAGS = $(runtime_link_flags) $(beside_program)
programs_info_ferry_info_LDADD = $(LIBFERRY) $(DL_LIBS)

dist_bin_SCRIPTS = programs/ferry-trace-merge programs/ferry-trace-summary
