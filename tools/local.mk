dist_noinst_SCRIPTS += tools/check tools/quickstart
EXTRA_DIST += tools/common.sh
