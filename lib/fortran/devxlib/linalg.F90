#include "fortran/module/join.fi"

! deviceXlib's BLAS. Vectors and matrices are of assumed rank: a generic name would match neither an
! element nor an array of another rank to BLAS's x(*).
module devxlib_linalg
  use, intrinsic :: iso_c_binding
  use ferry, only: ferry_device_sync
  use ferry_devxlib_common, only: chosen_device, report, widened
  implicit none
  private

  public :: devxlib_xAXPY, devxlib_xAXPY_gpu, devxlib_xGEMV_gpu, devxlib_xDOT_gpu
  public :: devxlib_xDOTU_gpu, devxlib_xDOTC_gpu, devxlib_xGEMM_gpu, dev_linalg_setup
  public :: ferry_register_gemm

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

    subroutine gemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) &
        bind(C, name="ferry_devxlib_gemm")
      import
      integer(c_int), value :: transa, transb, m, n, k, lda, ldb, ldc
      complex(c_double_complex), intent(in) :: alpha, beta
      type(*), intent(in) :: a(..), b(..)
      type(*) :: c(..)
    end subroutine

    !> Gives devxlib_xGEMM_gpu a vendor's routines for the current device. They have the arguments
    !> of cublasZgemm_v2, and `sync` those of cudaDeviceSynchronize. `no_transpose` is the first of
    !> the vendor's three codes, and 0 unless given. A routine may be c_null_funptr.
    subroutine ferry_register_gemm(handle, sync, sgemm, dgemm, cgemm, zgemm, no_transpose) &
        bind(C, name="ferry_devxlib_register_gemm")
      import
      type(c_ptr), value :: handle
      type(c_funptr), value :: sync, sgemm, dgemm, cgemm, zgemm
      integer(c_int), intent(in), optional :: no_transpose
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

  subroutine devxlib_xGEMM_gpu(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
    character, intent(in) :: transa, transb
    integer, intent(in) :: m, n, k, lda, ldb, ldc
    class(*), intent(in) :: alpha, beta
    type(*), intent(in) :: a(..), b(..)
    type(*) :: c(..)
    call gemm(iachar(transa), iachar(transb), m, n, k, widened('devxlib_xGEMM_gpu', alpha), &
        a, lda, b, ldb, widened('devxlib_xGEMM_gpu', beta), c, ldc)
  end subroutine

  !> The BLAS needs no handle, so this only stops a program whose device cannot be used.
  subroutine dev_linalg_setup()
    integer :: status
    call ferry_device_sync(chosen_device(), status)
    call report('dev_linalg_setup', status)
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
