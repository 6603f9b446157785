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

  public :: chosen_device, device_copy, either_copy, is_mapped, stream_number, wait_for_stream
  public :: wait_for_streams, copy, fill, conjugate, widened, report, fail
  public :: add_scaled, remap, scale_matrix

  !> The kinds of copy, in the order of the table in copy.c.
  integer(c_int), parameter, public :: host_to_device = 0, device_to_host = 1, &
      device_to_device = 2, any_sides = 3, any_sides_queued = 4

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

    subroutine copy(kind, out, in, &
        BOX, stream) &
        bind(C, name="ferry_devxlib_copy")
      import
      integer(c_int), value :: kind
      type(*) :: out(..)
      type(*), intent(in) :: in(..)
      integer(c_int), intent(in), optional :: &
          BOX_DUMMIES
      integer(c_int64_t), intent(in), optional :: stream
    end subroutine

    subroutine add_scaled(out, in, scal, &
        BOX) &
        bind(C, name="ferry_devxlib_add_scaled")
      import
      type(*) :: out(..)
      type(*), intent(in) :: in(..)
      complex(c_double_complex), intent(in) :: scal
      integer(c_int), intent(in), optional :: &
          BOX_DUMMIES
    end subroutine

    ! Without a product, `op2` is 0.
    subroutine remap(n, out, v1, op1, map1, v2, op2, scal) bind(C, name="ferry_devxlib_remap")
      import
      integer(c_int), value :: n, op1, op2
      type(*) :: out(..)
      type(*), intent(in) :: v1(..), map1(..), v2(..)
      complex(c_double_complex), intent(in) :: scal
    end subroutine

    subroutine scale_matrix(n1, n2, mat, v1, op1, v2, op2, scal) &
        bind(C, name="ferry_devxlib_scale_matrix")
      import
      integer(c_int), value :: n1, n2, op1, op2
      type(*) :: mat(..)
      type(*), intent(in) :: v1(..), v2(..)
      complex(c_double_complex), intent(in) :: scal
    end subroutine

    subroutine wait_for_stream(number) bind(C, name="ferry_devxlib_sync")
      import
      integer(c_int64_t), value :: number
    end subroutine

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

  integer(c_int64_t) function stream_number(routine, stream) result(number)
    character(*), intent(in) :: routine
    class(*), intent(in), optional :: stream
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
  end function

  !> A factor of any kind, or 1 for none.
  complex(c_double_complex) function widened(routine, factor)
    character(*), intent(in) :: routine
    class(*), intent(in), optional :: factor
    widened = 1
    if (.not. present(factor)) return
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
