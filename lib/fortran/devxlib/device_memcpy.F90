#include "box.fi"

! deviceXlib's older calls. They are external procedures, as an include cannot use a module.
module device_auxfunc_m
  implicit none
  private
  public :: dev_conjg, dev_mem_addscal, dev_vec_upd_remap, dev_vec_upd_v_remap_v, dev_mat_upd_dMd
#include "device_auxfunc_interf.f90"
end module

module device_memcpy_m
  use device_auxfunc_m, only: dev_conjg
  implicit none
  private
  public :: dev_memcpy, dev_memcpy_async, dev_stream_sync, dev_memset, dev_conjg
#include "device_memcpy_interf.f90"
end module

module deviceXlib_m
  use device_memcpy_m
  use device_auxfunc_m
  use device_fbuff_m
  implicit none
end module

subroutine ferry_dev_memcpy(out, in, BOX)
  use ferry_devxlib_common
  implicit none
  type(*) :: out(..)
  type(*), intent(in) :: in(..)
  integer, intent(in), optional :: BOX_DUMMIES
  call copy(any_sides, out, in, &
      BOX)
end subroutine

subroutine ferry_dev_memcpy_async(out, in, stream, BOX)
  use ferry_devxlib_common
  implicit none
  type(*) :: out(..)
  type(*), intent(in) :: in(..)
  class(*), intent(in), optional :: stream
  integer, intent(in), optional :: BOX_DUMMIES
  call copy(any_sides_queued, out, in, &
      BOX, stream_number('dev_memcpy_async', stream))
end subroutine

subroutine ferry_dev_stream_sync(stream)
  use ferry_devxlib_common
  implicit none
  class(*), intent(in), optional :: stream
  call wait_for_stream(stream_number('dev_stream_sync', stream))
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

subroutine ferry_dev_mem_addscal(out, in, scal, &
    BOX)
  use ferry_devxlib_common
  implicit none
  type(*) :: out(..)
  type(*), intent(in) :: in(..)
  class(*), intent(in), optional :: scal
  integer, intent(in), optional :: BOX_DUMMIES
  call add_scaled(out, in, widened('dev_mem_addscal', scal), &
      BOX)
end subroutine

subroutine ferry_dev_remap(n, out, v1, map1, scal)
  use ferry_devxlib_common
  implicit none
  integer, intent(in) :: n, map1(..)
  type(*) :: out(..)
  type(*), intent(in) :: v1(..)
  class(*), intent(in), optional :: scal
  call remap(n, out, v1, iachar('N'), map1, v1, 0, widened('dev_vec_upd_remap', scal))
end subroutine

subroutine ferry_dev_remap_v(n, out, v1, map1, v2, scal)
  use ferry_devxlib_common
  implicit none
  integer, intent(in) :: n, map1(..)
  type(*) :: out(..)
  type(*), intent(in) :: v1(..), v2(..)
  class(*), intent(in), optional :: scal
  call remap(n, out, v1, iachar('N'), map1, v2, iachar('N'), widened('dev_vec_upd_v_remap_v', scal))
end subroutine

subroutine ferry_dev_remap_v_ops(n, out, v1, op1, map1, v2, op2, scal)
  use ferry_devxlib_common
  implicit none
  integer, intent(in) :: n, map1(..)
  type(*) :: out(..)
  type(*), intent(in) :: v1(..), v2(..)
  character, intent(in) :: op1, op2
  class(*), intent(in), optional :: scal
  call remap(n, out, v1, iachar(op1), map1, v2, iachar(op2), widened('dev_vec_upd_v_remap_v', scal))
end subroutine

subroutine ferry_dev_scale_matrix(n1, n2, mat, v1, op1, v2, op2, scal)
  use ferry_devxlib_common
  implicit none
  integer, intent(in) :: n1, n2
  type(*) :: mat(..)
  type(*), intent(in) :: v1(..), v2(..)
  character, intent(in) :: op1, op2
  class(*), intent(in), optional :: scal
  call scale_matrix(n1, n2, mat, v1, iachar(op1), v2, iachar(op2), widened('dev_mat_upd_dMd', scal))
end subroutine
