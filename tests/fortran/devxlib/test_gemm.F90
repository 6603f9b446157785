! GEMM by each of its three means. The program has a BLAS for doubles only, it registers a vendor's
! routine for double complex, and the other types get the formula. Both libraries are host code.
module libraries
  use checks
  implicit none
  integer :: calls = 0, syncs = 0
  integer, target :: handle = 42
  integer, parameter :: no_transpose = 111

contains

  function applied(operation, a)
    integer, intent(in) :: operation
    complex(dp), intent(in) :: a(6, 6)
    complex(dp) :: applied(6, 6)
    applied = a
    if (operation > 1) applied = transpose(a)
    if (operation > 2) applied = conjg(applied)
  end function

  complex(dp) function element(operation, a, lda, i, j)
    integer, intent(in) :: operation, lda, i, j
    complex(dp), intent(in) :: a(lda, *)
    if (operation == no_transpose) then
      element = a(i, j)
    else
      element = merge(a(j, i), conjg(a(j, i)), operation == no_transpose + 1)
    end if
  end function

  integer(c_int) function vendor_zgemm(given, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, &
                                       c, ldc) bind(C)
    type(c_ptr), value :: given
    integer(c_int), value :: op_a, op_b, m, n, k, lda, ldb, ldc
    complex(c_double_complex), intent(in) :: alpha, beta, a(lda, *), b(ldb, *)
    complex(c_double_complex), intent(inout) :: c(ldc, *)
    integer :: i, j, l
    integer, pointer :: seen
    calls = calls + 1
    do j = 1, n
      do i = 1, m
        if (beta == 0) c(i, j) = 0
        c(i, j) = beta*c(i, j)
        do l = 1, k
          c(i, j) = c(i, j) + alpha*element(op_a, a, lda, i, l)*element(op_b, b, ldb, l, j)
        end do
      end do
    end do
    call c_f_pointer(given, seen)
    vendor_zgemm = seen - handle
  end function

  integer(c_int) function vendor_sync() bind(C)
    syncs = syncs + 1
    vendor_sync = 0
  end function

  integer(c_int) function double_first(args) bind(C)
    type(c_ptr), value :: args
    real(dp), pointer :: first
    call c_f_pointer(args, first)
    first = 2*first
    double_first = 0
  end function
end module

subroutine dgemm(transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
  use libraries, only: calls, dp
  implicit none
  character, intent(in) :: transa, transb
  integer, intent(in) :: m, n, k, lda, ldb, ldc
  real(dp), intent(in) :: alpha, beta, a(lda, *), b(ldb, *)
  real(dp), intent(inout) :: c(ldc, *)
  real(dp) :: row(k), column(k)
  integer :: i, j
  calls = calls + 1
  do j = 1, n
    do i = 1, m
      if (transa == 'N') row = a(i, :k)
      if (transa /= 'N') row = a(:k, i)
      if (transb == 'N') column = b(:k, j)
      if (transb /= 'N') column = b(j, :k)
      if (beta == 0) c(i, j) = 0
      c(i, j) = alpha*sum(row*column) + beta*c(i, j)
    end do
  end do
end subroutine

program test_gemm
  use, intrinsic :: ieee_arithmetic
  use libraries
  use devxlib
  use devxlib_linalg
  implicit none
  integer(int64) :: device_kind
  logical :: on_cpu
  integer :: i

  call start()
  call dev_linalg_setup()
  call ferry_device_get(device, FERRY_DEVICE_KIND, device_kind)
  on_cpu = device_kind == FERRY_KIND_HOST .or. device_kind == FERRY_KIND_CPU
  if (on_cpu) call ferry_register_gemm(c_loc(handle), c_funloc(vendor_sync), c_null_funptr, &
      c_null_funptr, c_null_funptr, c_funloc(vendor_zgemm), no_transpose)
#define ELEMENT real(sp)
#define VALUE(re,im) real(re, sp)
#define BY_LIBRARY .false.
#include "gemm.fi"
#define ELEMENT real(dp)
#define VALUE(re,im) real(re, dp)
#define BY_LIBRARY on_cpu
#include "gemm.fi"
#define ELEMENT complex(sp)
#define VALUE(re,im) cmplx(re, im, sp)
#define BY_LIBRARY .false.
#include "gemm.fi"
#define ELEMENT complex(dp)
#define VALUE(re,im) cmplx(re, im, dp)
#define BY_LIBRARY on_cpu
#include "gemm.fi"
  call check(syncs == merge(10, 0, on_cpu), "each of the vendor's calls is synced")
  call stand_in()
  call finish()

contains

  subroutine stand_in()
    real(dp), pointer, contiguous :: x(:)
    real(dp) :: total
    type(ferry_stream) :: stream
    call ferry_alloc(x, [3], device)
    call ferry_stream_default(stream, device)
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_fill(x, 5, stream=stream)
    call ferry_stand_in(device, double_first, c_loc(x), stream=stream, stat=stat)
    if (on_cpu) then
      call ferry_sum(x, total, stream=stream)
      call check(stat == 0 .and. total == 20, 'host code stands in, in stream order')
      call ferry_stand_in(device, give_up, stat=stat)
      call check(stat == FERRY_ERR_CALLBACK, 'a stand-in may fail')
    else
      call refused(FERRY_ERR_UNSUPPORTED, 'CPU device')
    end if
    call ferry_free(x)
  end subroutine
end program
