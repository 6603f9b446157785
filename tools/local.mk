bin_PROGRAMS += tools/ferry-info
tools_ferry_info_SOURCES = tools/ferry-info.c tools/info/images.c tools/info/info.h \
                           tools/info/no_device.c
tools_ferry_info_LDFLAGS = $(runtime_link_flags) $(beside_program)
tools_ferry_info_LDADD = $(LIBFERRY) $(DL_LIBS)

dist_bin_SCRIPTS = tools/ferry-trace-merge
dist_noinst_SCRIPTS += tools/check tools/debian-root tools/quickstart
EXTRA_DIST += tools/common.sh
