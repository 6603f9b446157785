# --enable-sanitizer. A -fsanitize flag on the link line breaks the link of the device image, so
# it is given only to the compiler, and the sanitizer's shared runtime is linked as a library.
AC_DEFUN([FERRY_SANITIZER], [
AC_ARG_ENABLE([sanitizer], [AS_HELP_STRING([--enable-sanitizer=KIND],
  [instrument with Clang, CPU-device kernels too: address (with undefined behaviour) or thread])])
AS_CASE([${enable_sanitizer-no}],
  [no], [],
  [address], [ferry_sanitizer=asan
              SANITIZER_CPPFLAGS='-fsanitize=address,undefined -fno-sanitize-recover=all'],
  [thread], [ferry_sanitizer=tsan SANITIZER_CPPFLAGS=-fsanitize=thread],
  [AC_MSG_ERROR([--enable-sanitizer takes address or thread, not '$enable_sanitizer'])])
AS_IF([test -n "$SANITIZER_CPPFLAGS"], [
  ferry_machine=`$CC -dumpmachine`
  ferry_library=
  for ferry_name in clang_rt.$ferry_sanitizer clang_rt.$ferry_sanitizer-${ferry_machine%%-*}; do
    ferry_path=`$CC -print-file-name=lib$ferry_name.so`
    test -f "$ferry_path" && ferry_library=$ferry_name && break
  done
  AS_IF([test -z "$ferry_library"],
    [AC_MSG_ERROR([--enable-sanitizer needs Clang and its runtimes (on Debian, libclang-rt-19-dev)])])
  SANITIZER_CPPFLAGS="$SANITIZER_CPPFLAGS -fno-omit-frame-pointer -DINSTRUMENTED"
  SANITIZER_LDFLAGS="-L${ferry_path%/*} -Wl,-rpath,${ferry_path%/*} -l$ferry_library"
  FERRY_SUMMARY([sanitizer], [$enable_sanitizer])])
AC_SUBST([SANITIZER], [${enable_sanitizer-no}])
AC_SUBST([SANITIZER_CPPFLAGS])
AC_SUBST([SANITIZER_LDFLAGS])
])
