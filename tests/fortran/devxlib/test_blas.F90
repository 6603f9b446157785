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
  call device_addresses()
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

  ! What use_device_addr gives for a mapped array, and an acquire for a managed one.
  subroutine device_addresses()
    real(dp), target :: x(6), home(6)
    real(dp), pointer :: copy(:), part(:)
    type(ferry_managed) :: array
    type(c_ptr) :: address
    home = 3
    call devxlib_map(x)
    call ferry_mapped_address(x, device, address)
    call c_f_pointer(address, copy, [6])
    call ferry_managed_adopt(array, home)
    call ferry_managed_acquire(array, part, device, FERRY_READ)
    call devxlib_memset_d(copy, 2._dp)
    call check(devxlib_xDOT_gpu(6, copy, 1, part, 1) == 36, 'device addresses')
    call ferry_managed_release(array, part, FERRY_NOW)
    call ferry_managed_destroy(array)
    call devxlib_unmap(x)
  end subroutine

  real(dp) function square(n, x)
    integer, intent(in) :: n
    real(dp), intent(in) :: x(*)
    square = devxlib_xDOT_gpu(n, x, 1, x, 1)
  end function
end program
