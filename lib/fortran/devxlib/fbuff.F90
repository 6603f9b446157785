#include "fortran/module/join.fi"

! deviceXlib's buffers, from Ferry's pools. Each template is read as bindings, then as procedures.
module device_fbuff_m
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: output_unit
  use ferry
  use ferry_devxlib_common
  implicit none
  private

  type :: buffers
    private
    integer(c_int) :: kind = FERRY_MEM_DEVICE
  contains
    procedure :: reinit, print_report
#define BINDINGS 1
#define TEMPLATE "release.fi"
#include "fortran/module/each_type.fi"
#define TEMPLATE "fortran/module/each_rank.fi"
#define RANK_TEMPLATE "lock.fi"
#include "fortran/module/each_type.fi"
#undef BINDINGS
  end type

  type(buffers), public :: dev_buf = buffers(FERRY_MEM_DEVICE), pin_buf = buffers(FERRY_MEM_PINNED)

  interface
    subroutine note_lock(kind, array) bind(C, name="ferry_devxlib_note_lock")
      import
      integer(c_int), value :: kind
      type(*), intent(in) :: array(..)
    end subroutine

    ! False if `array` does not start a locked buffer of this kind.
    logical(c_bool) function note_release(kind, array) bind(C, name="ferry_devxlib_note_release")
      import
      integer(c_int), value :: kind
      type(*), intent(in) :: array(..)
    end function

    integer(c_int) function locked(kind) bind(C, name="ferry_devxlib_locked")
      import
      integer(c_int), value :: kind
    end function
  end interface

contains

#define BINDINGS 0
#define TEMPLATE "release.fi"
#include "fortran/module/each_type.fi"
#define TEMPLATE "fortran/module/each_rank.fi"
#include "fortran/module/each_type.fi"

  ! Apart from the templates, which would each get the code that makes a descriptor for C.
  subroutine lock(this, array)
    class(buffers), intent(in) :: this
    type(*), intent(in) :: array(..)
    call note_lock(this%kind, array)
  end subroutine

  !> Whether `array` may go back to the pool, as no copy is using it any more.
  logical function unlocked(this, array, info)
    class(buffers), intent(in) :: this
    type(*), intent(in) :: array(..)
    integer, intent(out), optional :: info
    call wait_for_streams()
    unlocked = note_release(this%kind, array)
    if (present(info)) then
      info = merge(FERRY_OK, FERRY_ERR_ARGUMENT, unlocked)
    else if (.not. unlocked) then
      call fail('release_buffer', 'pointer is not a buffer that this object has locked')
    end if
  end function

  !> Frees the buffers that are not locked. It is a failure if some are.
  subroutine reinit(this, info)
    class(buffers), intent(in) :: this
    integer, intent(out), optional :: info
    integer :: status
    call ferry_pool_trim(chosen_device(), this%kind, 0, status)
    call report('reinit', status, info)
    if (locked(this%kind) == 0) return
    if (.not. present(info)) call fail('reinit', 'some buffers are still locked')
    info = FERRY_ERR_BUSY
  end subroutine

  subroutine print_report(this, unit)
    class(buffers), intent(in) :: this
    integer, intent(in), optional :: unit
    integer(c_int64_t) :: in_use, cached, peak
    integer :: to
    to = output_unit
    if (present(unit)) to = unit
    call ferry_pool_get(chosen_device(), this%kind, FERRY_POOL_IN_USE, in_use)
    call ferry_pool_get(chosen_device(), this%kind, FERRY_POOL_CACHED, cached)
    call ferry_pool_get(chosen_device(), this%kind, FERRY_POOL_PEAK, peak)
    write (to, '(a, 4(a, i0))') merge('dev_buf', 'pin_buf', this%kind == FERRY_MEM_DEVICE), &
        ': buffers locked ', locked(this%kind), ', bytes in use ', in_use, ', cached ', cached, &
        ', at the peak ', peak
  end subroutine
end module
