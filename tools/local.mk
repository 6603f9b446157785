dist_noinst_SCRIPTS += tools/check tools/debian-root tools/quickstart
EXTRA_DIST += tools/common.sh
dist_noinst_SCRIPTS += tools/sanitize-overhead
