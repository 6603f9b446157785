#include <device_macros.h>
C     The includes, in fixed form and upper case.
      SUBROUTINE CONJUGATE_INTO(B, A, N)
      IMPLICIT NONE
      INTEGER, INTENT(IN) :: N
#include "device_memcpy_interf.f90"
      COMPLEX, INTENT(IN) :: A(N)
#include "device_auxfunc_interf.f90"
      COMPLEX, INTENT(INOUT) :: B(N)
      CALL DEV_MEMSET(B, VAL=(9., 9.))
      CALL DEV_MEMCPY_ASYNC(B, A, 0, RANGE1=(/2, N/))
      CALL DEV_STREAM_SYNC(0)
      CALL DEV_CONJG(B)
      END
