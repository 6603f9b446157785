# Where Ferry is built and installed.

# Sets ferry_folder to the folder that the variable $1 names, with ${prefix} and its like put in.
AC_DEFUN([_FERRY_EXPAND_FOLDER], [
ferry_folder=`
  test "$prefix" != NONE || prefix=$ac_default_prefix
  test "$exec_prefix" != NONE || exec_prefix=$prefix
  eval folder=\\$$1
  for round in 1 2 3; do
    AS_CASE([$folder], ['${'*'}'*], [
      name=${folder%%\}*}
      eval start=\\$${name@%:@??}
      folder=$start${folder@%:@*\}}])
  done
  AS_ECHO(["$folder"]) | sed 's,//*,/,g; s,/$,,'`
])

# Make, libtool and run paths have no way to quote these characters.
AC_DEFUN([FERRY_CHECK_FOLDERS], [
ferry_build=`pwd` ferry_source=`cd "$srcdir" && pwd`
for ferry_name in ferry_source ferry_build prefix exec_prefix bindir libdir includedir datarootdir datadir; do
  _FERRY_EXPAND_FOLDER([$ferry_name])
  AS_IF([AS_ECHO(["$ferry_folder"]) | grep ['[[:space:],:;&|<>()*?@%:@"`\\'\'']'] >/dev/null],
    [AC_MSG_ERROR([the ${ferry_name@%:@ferry_} folder '$ferry_folder' has a space, or punctuation that make and
libtool cannot quote. Choose another. An installed Ferry can then be moved.])])
done
])

# Lets each installed file find the others from its own place, so that the tree can be moved.
#
#   PC_PREFIX, CMAKE_PREFIX      the prefix, as each package file says it
#   PACKAGE_LIBDIR, PACKAGE_INCLUDEDIR, PACKAGE_EXEC_PREFIX      those folders, from ${prefix}
#   BINDIR_TO_LIBDIR             the way from one to the other
#   RPATH_LDFLAGS                for users' programs
AC_DEFUN([FERRY_RELOCATION], [
_FERRY_EXPAND_FOLDER([prefix])
ferry_prefix=$ferry_folder ferry_movable=yes
for ferry_name in exec_prefix bindir libdir includedir; do
  _FERRY_EXPAND_FOLDER([$ferry_name])
  ferry_below=${ferry_folder@%:@"$ferry_prefix"}
  AS_CASE([$ferry_folder/], ["$ferry_prefix"/*], [], [ferry_movable=no])
  AS_CASE([$ferry_below/], [*/./* | */../*], [ferry_movable=no])
  AS_VAR_SET([ferry_below_$ferry_name], [$ferry_below])
done
# pkg-config knows the system's folders only by their own names.
AS_CASE([$ferry_prefix], ['' | /usr], [ferry_movable=no])

AS_IF([test $ferry_movable = yes], [
  ferry_up=`AS_ECHO(["$ferry_below_libdir"]) | sed ['s,/[^/]*,/..,g']`
  PC_PREFIX='${pcfiledir}/..'$ferry_up CMAKE_PREFIX='${CMAKE_CURRENT_LIST_DIR}/../..'$ferry_up
  PACKAGE_EXEC_PREFIX='${prefix}'$ferry_below_exec_prefix
  PACKAGE_LIBDIR='${prefix}'$ferry_below_libdir PACKAGE_INCLUDEDIR='${prefix}'$ferry_below_includedir
  BINDIR_TO_LIBDIR=.`AS_ECHO(["$ferry_below_bindir"]) | sed ['s,/[^/]*,/..,g']`$ferry_below_libdir], [
  PC_PREFIX=${ferry_prefix:-/} CMAKE_PREFIX=${ferry_prefix:-/}
  PACKAGE_EXEC_PREFIX=$exec_prefix PACKAGE_LIBDIR=$libdir PACKAGE_INCLUDEDIR=$includedir
  test "$exec_prefix" != NONE || PACKAGE_EXEC_PREFIX='${prefix}'])
AM_CONDITIONAL([MOVABLE], [test $ferry_movable = yes])
AC_SUBST([PC_PREFIX])
AC_SUBST([CMAKE_PREFIX])
AC_SUBST([PACKAGE_EXEC_PREFIX])
AC_SUBST([PACKAGE_LIBDIR])
AC_SUBST([PACKAGE_INCLUDEDIR])
AC_SUBST([BINDIR_TO_LIBDIR])

AS_IF([test "$prefix" != /usr], [RPATH_LDFLAGS='-Wl,-rpath,${libdir}'])
AC_SUBST([RPATH_LDFLAGS])
FERRY_SUMMARY([prefix], [${ferry_prefix:-/}])
])
