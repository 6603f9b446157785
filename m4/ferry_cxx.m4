# The C++ compiler of the tests and the example of ferry.hpp. Nothing that is installed needs one.
# It must take the flags that were found for CC, so the default is CC's sibling. Sets CXX=no if none.
AC_DEFUN([FERRY_CXX], [
AS_IF([test -z "$CXX"], [
  CXX=`AS_ECHO(["$CC"]) | sed ['s|clang\([^/]*\)$|clang++\1|; t
                                s|gcc\([^/]*\)$|g++\1|; t
                                s|icx\([^/]*\)$|icpx\1|; t
                                s|^cc$|c++|; t
                                s|.*|no|']`])
# The rest of CFLAGS may be for C alone.
AS_IF([test -z "${CXXFLAGS+set}"], [
  CXXFLAGS=
  for ferry_flag in $CFLAGS; do
    AS_CASE([$ferry_flag], [-O* | -g* | -m* | --sysroot=* | --target=*], [CXXFLAGS="$CXXFLAGS $ferry_flag"])
  done])

AC_MSG_CHECKING([whether $CXX builds C++17 for the same targets])
cat >conftest.cpp <<FERRY_END
#include <string>
int main(int count, char **words)
{
#pragma omp target map(tofrom : count)
    count++;
    return std::string_view(std::string(*words)).empty();
}
FERRY_END
ferry_linked=0
test "$CXX" != no &&
  $CXX -std=c++17 $OPENMP_CFLAGS $OFFLOAD_CFLAGS $CXXFLAGS -O2 conftest.cpp -o conftest$EXEEXT \
    $OPENMP_LDFLAGS $OFFLOAD_LDFLAGS $LDFLAGS >&AS_MESSAGE_LOG_FD 2>&1 && ferry_linked=1
rm -f conftest.cpp conftest$EXEEXT
AS_IF([test $ferry_linked = 1],
  [AC_MSG_RESULT([yes])
   FERRY_SUMMARY([C++], [$CXX, for the tests of ferry.hpp])],
  [AC_MSG_RESULT([no])
   FERRY_SUMMARY([C++], [ferry.hpp is installed untested; to test it, set CXX to the C++17 sibling of $CC])
   CXX=no])
AM_CONDITIONAL([HAVE_CXX], [test $ferry_linked = 1])
AC_PROG_CXX
])
