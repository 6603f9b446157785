#include "box.fi"

! What the modules of ferry-devxlib share. docs/devxlib.md is the manual.
!
! An array that a call writes has no intent: its host copy may be an intent(in) of the caller's, or
! the same array as the source.
module ferry_devxlib_common
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none
  private

  public :: chosen_device, device_copy, either_copy, is_mapped, numbered_stream, wait_for_streams
  public :: copy, fill, conjugate, report, fail

  interface
    integer(c_int) function chosen_device() bind(C, name="ferry_devxlib_device")
      import
    end function

    logical(c_bool) function is_mapped(a) bind(C, name="ferry_devxlib_is_mapped")
      import
      type(*), intent(in) :: a(..)
    end function

    logical(c_bool) function is_logical(a) bind(C, name="ferry_devxlib_is_logical")
      import
      type(*), intent(in) :: a(..)
    end function

    type(c_ptr) function stream_handle(number) bind(C, name="ferry_devxlib_stream")
      import
      integer(c_int64_t), value :: number
    end function

    subroutine wait_for_streams() bind(C, name="ferry_devxlib_wait")
    end subroutine
  end interface

contains

  subroutine fail(routine, message)
    character(*), intent(in) :: routine, message
    character(:), allocatable :: text
    text = routine//': '//message
    error stop text
  end subroutine

  !> Gives the status of a call of Ferry's to `info`, or without one stops on a failure.
  subroutine report(routine, status, info)
    character(*), intent(in) :: routine
    integer, intent(in) :: status
    integer, intent(out), optional :: info
    if (present(info)) then
      info = status
    else if (status /= FERRY_OK) then
      call fail(routine, ferry_last_error())
    end if
  end subroutine

  !> The place that a suffix names. Ferry's device memory is at home there too.
  type(ferry_place) function device_copy()
    device_copy = ferry_mapped(chosen_device())
  end function

  !> The place of an array in a call with no suffix.
  function either_copy(a) result(place)
    type(*), intent(in) :: a(..)
    type(ferry_place) :: place
    if (is_mapped(a)) place = device_copy()
  end function

  type(ferry_stream) function numbered_stream(routine, stream)
    character(*), intent(in) :: routine
    class(*), intent(in), optional :: stream
    integer(c_int64_t) :: number
    number = 0
    if (present(stream)) then
      select type (stream)
      type is (integer(c_int32_t))
        number = stream
      type is (integer(c_int64_t))
        number = stream
      class default
        call fail(routine, 'stream must be an integer of 32 or 64 bits')
      end select
    end if
    numbered_stream = ferry_stream(stream_handle(number))
  end function

  !> Without a range, a dimension is as long as that of `out`. `chosen` is absent for all of both.
  subroutine choose_range(chosen, out, in, dimension, range, lbound)
    integer, allocatable, intent(out) :: chosen(:)
    type(*), intent(in) :: out(..), in(..)
    integer, intent(in) :: dimension
    integer, intent(in), optional :: range(2), lbound
    if (present(range)) then
      chosen = range
    else if (dimension <= min(size(shape(out)), size(shape(in)))) then ! flang 19's rank() is always 1
      if (size(in, dimension) <= size(out, dimension)) return
      chosen = [1, size(out, dimension)]
      if (present(lbound)) chosen = chosen + (lbound - 1)
    end if
  end subroutine

  subroutine copy(routine, out, out_on, in, in_on, &
      BOX, stream)
    character(*), intent(in) :: routine
    type(*) :: out(..)
    type(*), intent(in) :: in(..)
    type(ferry_place), intent(in) :: out_on, in_on
    integer, intent(in), optional :: BOX_DUMMIES
    type(ferry_stream), intent(in), optional :: stream
    integer, allocatable :: chosen1(:), chosen2(:), chosen3(:), chosen4(:)
    integer :: status
    call choose_range(chosen1, out, in, 1, range1, lbound1)
    call choose_range(chosen2, out, in, 2, range2, lbound2)
    call choose_range(chosen3, out, in, 3, range3, lbound3)
    call choose_range(chosen4, out, in, 4, range4, lbound4)
    if (.not. present(stream)) call wait_for_streams()
    call ferry_copy(out, in, chosen1, lbound1, chosen2, lbound2, chosen3, lbound3, chosen4, &
        lbound4, out_on, in_on, stream, status)
    call report(routine, status)
  end subroutine

  subroutine fill(routine, out, on, val, BOX)
    character(*), intent(in) :: routine
    type(*) :: out(..)
    type(ferry_place), intent(in) :: on
    type(*), intent(in), optional :: val(..)
    integer, intent(in), optional :: BOX_DUMMIES
    integer :: status
    call wait_for_streams()
    if (present(val)) then
      call ferry_fill(out, val, BOX, on, stat=status)
    else if (is_logical(out)) then
      call ferry_fill(out, .false., BOX, on, stat=status)
    else
      call ferry_fill(out, 0, BOX, on, stat=status)
    end if
    call report(routine, status)
  end subroutine

  subroutine conjugate(routine, a, on, BOX)
    character(*), intent(in) :: routine
    type(*) :: a(..)
    type(ferry_place), intent(in) :: on
    integer, intent(in), optional :: BOX_DUMMIES
    integer :: status
    call wait_for_streams()
    call ferry_conj(a, range1=range1, lbound1=lbound1, range2=range2, lbound2=lbound2, &
                    range3=range3, lbound3=lbound3, range4=range4, lbound4=lbound4, dst_on=on, &
                    stat=status)
    call report(routine, status)
  end subroutine
end module
