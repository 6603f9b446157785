EXTRA_DIST += programs/gomp-device/plugin.c

.PHONY: gomp-device
if FERRY_GOMP_DEVICE
gomp_device_library = libferry-gomp-device.la
libferry_gomp_device_la_SOURCES = programs/gomp-device/device.c programs/gomp-device/device.h
libferry_gomp_device_la_CFLAGS = $(TARGET_CFLAGS)
libferry_gomp_device_la_LDFLAGS = -version-info 0:0:0 $(NODELETE_LDFLAGS) $(OFFLOAD_LTFLAGS)
libferry_gomp_device_la_LIBADD = $(DL_LIBS)

# The library looks for these in ferry/ beside itself, here as when installed. They must never lie
# in libdir, where other programs would take them for GCC's own.
gomp_plugindir = $(pkglibdir)
gomp_plugin_DATA = .libs/ferry/libgomp-plugin-nvptx.so.1 .libs/ferry/libgomp-plugin-gcn.so.1
CLEANFILES += $(gomp_plugin_DATA)
libferry_la_DEPENDENCIES += $(gomp_device_library) $(gomp_plugin_DATA)

gomp-device: $(gomp_plugin_DATA)

$(gomp_plugin_DATA): programs/gomp-device/plugin.c $(gomp_device_library)
	@$(MKDIR_P) $(@D)
	$(AM_V_CCLD)$(CC) -I$(srcdir)/programs $(CPPFLAGS) $(WARNING_CFLAGS) $(CFLAGS) -shared -fPIC \
	    $< -o $@ -Wl,-soname,$(@F) $(LDFLAGS) -L.libs $(GOMP_DEVICE_LIBS) $(DL_LIBS)
endif
