#include "box.fi"

! deviceXlib's calls on mapped arrays. A suffix says which copy is meant.
module devxlib
  use, intrinsic :: iso_c_binding
  use ferry
  use ferry_devxlib_common
  use devxlib_linalg
  implicit none
  private

  public :: devxlib_memcpy_h2d, devxlib_memcpy_d2h, devxlib_memcpy_d2d, devxlib_memset_d
  public :: devxlib_memset_h, devxlib_conjg_d, devxlib_map, devxlib_unmap, devxlib_mapped
  public :: devxlib_xAXPY, devxlib_xAXPY_gpu, devxlib_xGEMV_gpu, devxlib_xDOT_gpu
  public :: devxlib_xDOTU_gpu, devxlib_xDOTC_gpu, devxlib_xGEMM_gpu, dev_linalg_setup
  public :: devxlib_allocated, ferry_register_gemm

  interface
    subroutine note_map(a) bind(C, name="ferry_devxlib_note_map")
      type(*), intent(in) :: a(..)
    end subroutine

    subroutine note_unmap(a) bind(C, name="ferry_devxlib_note_unmap")
      type(*), intent(in) :: a(..)
    end subroutine

    logical(c_bool) function has_elements(a) bind(C, name="ferry_devxlib_has_elements")
      import
      type(*), intent(in) :: a(..)
    end function

    logical(c_bool) function is_on_device(a) bind(C, name="ferry_devxlib_is_on_device")
      import
      type(*), intent(in) :: a(..)
    end function
  end interface

contains

  subroutine devxlib_memcpy_h2d(out, in, BOX)
    type(*) :: out(..)
    type(*), intent(in) :: in(..)
    integer, intent(in), optional :: BOX_DUMMIES
    call copy(host_to_device, out, in, &
        BOX)
  end subroutine

  subroutine devxlib_memcpy_d2h(out, in, BOX)
    type(*) :: out(..)
    type(*), intent(in) :: in(..)
    integer, intent(in), optional :: BOX_DUMMIES
    call copy(device_to_host, out, in, &
        BOX)
  end subroutine

  subroutine devxlib_memcpy_d2d(out, in, BOX)
    type(*) :: out(..)
    type(*), intent(in) :: in(..)
    integer, intent(in), optional :: BOX_DUMMIES
    call copy(device_to_device, out, in, &
        BOX)
  end subroutine

  subroutine devxlib_memset_d(out, val, BOX)
    type(*) :: out(..)
    type(*), intent(in), optional :: val(..)
    integer, intent(in), optional :: BOX_DUMMIES
    call fill('devxlib_memset_d', out, device_copy(), val, BOX)
  end subroutine

  subroutine devxlib_memset_h(out, val, BOX)
    type(*) :: out(..)
    type(*), intent(in), optional :: val(..)
    integer, intent(in), optional :: BOX_DUMMIES
    call fill('devxlib_memset_h', out, FERRY_ON_HOST, val, BOX)
  end subroutine

  subroutine devxlib_conjg_d(a, BOX)
    type(*) :: a(..)
    integer, intent(in), optional :: BOX_DUMMIES
    call conjugate('devxlib_conjg_d', a, device_copy(), BOX)
  end subroutine

  ! In these four `a` is optional, so that it may be unallocated or disassociated.

  subroutine devxlib_map(a)
    type(*), intent(in), optional :: a(..)
    integer :: status
    if (.not. present(a)) return
    if (.not. has_elements(a)) return
    call ferry_map(a, chosen_device(), FERRY_NO_COPY, status)
    call report('devxlib_map', status)
    call note_map(a)
  end subroutine

  !> As with OpenMP's `exit data`, an array that is not mapped is left alone.
  subroutine devxlib_unmap(a, ierr)
    type(*), optional :: a(..)
    integer, intent(out), optional :: ierr
    integer :: status
    if (present(ierr)) ierr = FERRY_OK
    if (.not. present(a)) return
    if (.not. is_mapped(a)) return
    call ferry_unmap(a, chosen_device(), FERRY_NO_COPY, status)
    call report('devxlib_unmap', status, ierr)
    if (status == FERRY_OK) call note_unmap(a)
  end subroutine

  logical function devxlib_mapped(a)
    type(*), intent(in), optional :: a(..)
    devxlib_mapped = present(a)
    if (devxlib_mapped) devxlib_mapped = is_mapped(a)
  end function

  logical function devxlib_allocated(a)
    type(*), intent(in), optional :: a(..)
    devxlib_allocated = present(a)
    if (devxlib_allocated) devxlib_allocated = is_on_device(a)
  end function
end module

! Codes import these beside devxlib. Each name is that module's own, so none is ambiguous.
module devxlib_memcpy
  use devxlib, only: devxlib_memcpy_h2d, devxlib_memcpy_d2h, devxlib_memcpy_d2d
  implicit none
end module

module devxlib_environment
  use omp_lib, only: omp_get_num_devices, omp_get_default_device, omp_set_default_device
  implicit none
end module

module devxlib_cublas
  implicit none
end module

module devxlib_async
  use, intrinsic :: iso_c_binding, only: c_intptr_t
  use ferry_devxlib_common, only: stream_number, wait_for_stream
  implicit none
  private
  public :: devxlib_async_synchronize, devxlib_async2stream

contains

  subroutine devxlib_async_synchronize(queue)
    class(*), intent(in), optional :: queue
    call wait_for_stream(stream_number('devxlib_async_synchronize', queue))
  end subroutine

  !> Ferry's streams are not a vendor's. This waits for the queue, and gives the vendor's default.
  integer(c_intptr_t) function devxlib_async2stream(queue)
    class(*), intent(in), optional :: queue
    call wait_for_stream(stream_number('devxlib_async2stream', queue))
    devxlib_async2stream = 0
  end function
end module
