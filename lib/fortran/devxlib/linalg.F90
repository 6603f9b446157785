#include "fortran/module/join.fi"

! deviceXlib's BLAS. Vectors and matrices are of assumed rank: a generic name would match neither an
! element nor an array of another rank to BLAS's x(*).
module devxlib_linalg
  use, intrinsic :: iso_c_binding
  use ferry_devxlib_common, only: fail
  implicit none
  private

  public :: devxlib_xAXPY, devxlib_xAXPY_gpu, devxlib_xGEMV_gpu, devxlib_xDOT_gpu
  public :: devxlib_xDOTU_gpu, devxlib_xDOTC_gpu

  interface devxlib_xDOT_gpu
    module procedure dotu_f32, dotu_f64, dotu_c32, dotu_c64
  end interface

  interface devxlib_xDOTU_gpu
    module procedure dotu_f32, dotu_f64, dotu_c32, dotu_c64
  end interface

  interface devxlib_xDOTC_gpu
    module procedure dotc_f32, dotc_f64, dotc_c32, dotc_c64
  end interface

  interface
    subroutine axpy(on_device, n, alpha, x, incx, y, incy) bind(C, name="ferry_devxlib_axpy")
      import
      logical(c_bool), value :: on_device
      integer(c_int), value :: n, incx, incy
      complex(c_double_complex), intent(in) :: alpha
      type(*), intent(in) :: x(..)
      type(*) :: y(..)
    end subroutine

    subroutine gemv(trans, m, n, alpha, a, lda, x, incx, beta, y, incy) &
        bind(C, name="ferry_devxlib_gemv")
      import
      integer(c_int), value :: trans, m, n, lda, incx, incy
      complex(c_double_complex), intent(in) :: alpha, beta
      type(*), intent(in) :: a(..), x(..)
      type(*) :: y(..)
    end subroutine

    subroutine dot(conjugate, n, x, incx, y, incy, sum) bind(C, name="ferry_devxlib_dot")
      import
      logical(c_bool), value :: conjugate
      integer(c_int), value :: n, incx, incy
      type(*), intent(in) :: x(..), y(..)
      type(*) :: sum
    end subroutine
  end interface

contains

  complex(c_double_complex) function widened(routine, factor)
    character(*), intent(in) :: routine
    class(*), intent(in) :: factor
    widened = 0
    select type (factor)
    type is (integer)
      widened = factor
    type is (real(c_float))
      widened = factor
    type is (real(c_double))
      widened = factor
    type is (complex(c_float_complex))
      widened = factor
    type is (complex(c_double_complex))
      widened = factor
    class default
      call fail(routine, 'a factor must be a default integer, or real or complex as BLAS has them')
    end select
  end function

  subroutine devxlib_xAXPY(n, alpha, x, incx, y, incy)
    integer, intent(in) :: n, incx, incy
    class(*), intent(in) :: alpha
    type(*), intent(in) :: x(..)
    type(*), intent(inout) :: y(..)
    call axpy(.false._c_bool, n, widened('devxlib_xAXPY', alpha), x, incx, y, incy)
  end subroutine

  subroutine devxlib_xAXPY_gpu(n, alpha, x, incx, y, incy)
    integer, intent(in) :: n, incx, incy
    class(*), intent(in) :: alpha
    type(*), intent(in) :: x(..)
    type(*) :: y(..)
    call axpy(.true._c_bool, n, widened('devxlib_xAXPY_gpu', alpha), x, incx, y, incy)
  end subroutine

  subroutine devxlib_xGEMV_gpu(trans, m, n, alpha, a, lda, x, incx, beta, y, incy)
    character, intent(in) :: trans
    integer, intent(in) :: m, n, lda, incx, incy
    class(*), intent(in) :: alpha, beta
    type(*), intent(in) :: a(..), x(..)
    type(*) :: y(..)
    call gemv(iachar(trans), m, n, widened('devxlib_xGEMV_gpu', alpha), a, lda, x, incx, &
        widened('devxlib_xGEMV_gpu', beta), y, incy)
  end subroutine

#define ELEMENT real(c_float)
#define NAMED(name) JOIN(name,_f32)
#include "dot.fi"
#define ELEMENT real(c_double)
#define NAMED(name) JOIN(name,_f64)
#include "dot.fi"
#define ELEMENT complex(c_float_complex)
#define NAMED(name) JOIN(name,_c32)
#include "dot.fi"
#define ELEMENT complex(c_double_complex)
#define NAMED(name) JOIN(name,_c64)
#include "dot.fi"
end module
