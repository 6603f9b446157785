! The module devxlib_linalg, beside devxlib, which has the same names.
program test_blas
  use checks
  use devxlib
  use devxlib_linalg
  implicit none
  integer :: i

  call start()
#define ELEMENT real(sp)
#define VALUE(re,im) real(re, sp)
#include "blas.fi"
#define ELEMENT real(dp)
#define VALUE(re,im) real(re, dp)
#include "blas.fi"
#define ELEMENT complex(sp)
#define VALUE(re,im) cmplx(re, im, sp)
#include "blas.fi"
#define ELEMENT complex(dp)
#define VALUE(re,im) cmplx(re, im, dp)
#include "blas.fi"
  call assumed_size()
  call finish()

contains

  subroutine assumed_size()
    real(dp) :: x(4, 3)
    x = 2
    call devxlib_map(x)
    call devxlib_memcpy_h2d(x, x)
    call check(square(12, x) == 48, 'an assumed size')
    call devxlib_unmap(x)
  end subroutine

  real(dp) function square(n, x)
    integer, intent(in) :: n
    real(dp), intent(in) :: x(*)
    square = devxlib_xDOT_gpu(n, x, 1, x, 1)
  end function
end program
