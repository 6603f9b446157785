#include "box.fi"

! deviceXlib's older calls. They are external procedures, as an include cannot use a module.
module device_memcpy_m
  implicit none
  private
  public :: dev_memcpy, dev_memcpy_async, dev_stream_sync, dev_memset, dev_conjg
#include "device_memcpy_interf.f90"
#include "device_auxfunc_interf.f90"
end module

subroutine ferry_dev_memcpy(out, in, BOX)
  use ferry_devxlib_common
  implicit none
  type(*) :: out(..)
  type(*), intent(in) :: in(..)
  integer, intent(in), optional :: BOX_DUMMIES
  call copy('dev_memcpy', out, either_copy(out), in, either_copy(in), &
      BOX)
end subroutine

subroutine ferry_dev_memcpy_async(out, in, stream, BOX)
  use ferry_devxlib_common
  implicit none
  type(*) :: out(..)
  type(*), intent(in) :: in(..)
  class(*), intent(in), optional :: stream
  integer, intent(in), optional :: BOX_DUMMIES
  call copy('dev_memcpy_async', out, either_copy(out), in, either_copy(in), &
      BOX, numbered_stream('dev_memcpy_async', stream))
end subroutine

subroutine ferry_dev_stream_sync(stream)
  use ferry, only: ferry_stream_sync
  use ferry_devxlib_common
  implicit none
  class(*), intent(in), optional :: stream
  integer :: status
  call ferry_stream_sync(numbered_stream('dev_stream_sync', stream), status)
  call report('dev_stream_sync', status)
end subroutine

subroutine ferry_dev_memset(out, val, BOX)
  use ferry_devxlib_common
  implicit none
  type(*) :: out(..)
  type(*), intent(in), optional :: val(..)
  integer, intent(in), optional :: BOX_DUMMIES
  call fill('dev_memset', out, either_copy(out), val, BOX)
end subroutine

subroutine ferry_dev_conjg(a, BOX)
  use ferry_devxlib_common
  implicit none
  type(*) :: a(..)
  integer, intent(in), optional :: BOX_DUMMIES
  call conjugate('dev_conjg', a, either_copy(a), BOX)
end subroutine
