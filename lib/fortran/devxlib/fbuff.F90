#include "fortran/module/join.fi"

! deviceXlib's buffers, from Ferry's pools. Each template is read as bindings, then as procedures.
module ferry_devxlib_buffers
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: output_unit
  use ferry
  use ferry_devxlib_common
  implicit none
  private

  type :: buffers
    integer, private :: unused = 0 ! a shared library cannot export a variable of no size
  contains
    procedure :: init, reinit, dealloc, print_report, dump_status
#define BINDINGS 1
#define TEMPLATE "release.fi"
#include "fortran/module/each_type.fi"
#define TEMPLATE "fortran/module/each_rank.fi"
#define RANK_TEMPLATE "lock.fi"
#include "fortran/module/each_type.fi"
#undef BINDINGS
  end type

  ! An object holds nothing, as all of a type share one pool.
  type, extends(buffers), public :: tb_dev_t
  end type

  type, extends(buffers), public :: tb_pin_t
  end type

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

    ! The chosen device, whose pool `trim_used` will then trim.
    integer(c_int) function pool_device(kind) bind(C, name="ferry_devxlib_pool_device")
      import
      integer(c_int), value :: kind
    end function

    subroutine trim_used(kind) bind(C, name="ferry_devxlib_trim_used")
      import
      integer(c_int), value :: kind
    end subroutine

    subroutine release_all(kind) bind(C, name="ferry_devxlib_release_all")
      import
      integer(c_int), value :: kind
    end subroutine
  end interface

contains

#define BINDINGS 0
#define TEMPLATE "release.fi"
#include "fortran/module/each_type.fi"
#define TEMPLATE "fortran/module/each_rank.fi"
#include "fortran/module/each_type.fi"

  integer(c_int) function kind_of(this)
    class(buffers), intent(in) :: this
    kind_of = FERRY_MEM_DEVICE
    select type (this)
    class is (tb_pin_t)
      kind_of = FERRY_MEM_PINNED
    end select
  end function

  !> For bad extents, a count that Ferry refuses: a negative one, or the largest.
  pure integer(c_int64_t) function element_count(extents) result(n)
    integer(c_int64_t), intent(in) :: extents(:)
    integer :: axis
    n = min(minval(extents), 1_c_int64_t)
    if (n < 1) return
    do axis = 1, size(extents)
      if (n > huge(n)/extents(axis)) then
        n = huge(n)
      else
        n = n*extents(axis)
      end if
    end do
  end function

  !> Leaves a free buffer in the pool, for `extents` elements of so many bits.
  subroutine prepare(this, bits, extents, info)
    class(buffers), intent(in) :: this
    integer, intent(in) :: bits
    integer(c_int64_t), intent(in) :: extents(:)
    integer, intent(out), optional :: info
    integer(c_int8_t), pointer :: bytes(:, :)
    integer :: status
    call ferry_pool_alloc(bytes, [int(bits/8, c_int64_t), element_count(extents)], &
        pool_device(kind_of(this)), kind_of(this), stat=status)
    if (status == FERRY_OK) call ferry_pool_free(bytes, FERRY_NOW, status)
    call report('prepare_buffer', status, info)
  end subroutine

  ! Apart from the templates, which would each get the code that makes a descriptor for C.
  subroutine lock(this, array)
    class(buffers), intent(in) :: this
    type(*), intent(in) :: array(..)
    call note_lock(kind_of(this), array)
  end subroutine

  !> Whether `array` may go back to the pool, as no copy is using it any more.
  logical function unlocked(this, array, info)
    class(buffers), intent(in) :: this
    type(*), intent(in) :: array(..)
    integer, intent(out), optional :: info
    call wait_for_streams()
    unlocked = note_release(kind_of(this), array)
    if (present(info)) then
      info = merge(FERRY_OK, FERRY_ERR_ARGUMENT, unlocked)
    else if (.not. unlocked) then
      call fail('release_buffer', 'pointer is not a buffer that this object has locked')
    end if
  end function

  !> The pools need no setting up, so this only tries the device. `verbose` reports on the pool.
  subroutine init(this, info, verbose)
    class(buffers), intent(in) :: this
    integer, intent(out), optional :: info
    logical, intent(in), optional :: verbose
    integer(c_int64_t) :: in_use
    integer :: status
    call ferry_pool_get(chosen_device(), kind_of(this), FERRY_POOL_IN_USE, in_use, status)
    call report('init', status, info)
    if (.not. present(verbose) .or. status /= FERRY_OK) return
    if (verbose) call this%print_report()
  end subroutine

  !> Frees all buffers, even the locked ones.
  subroutine dealloc(this)
    class(buffers), intent(in) :: this
    call wait_for_streams()
    call release_all(kind_of(this))
    call this%reinit()
  end subroutine

  subroutine dump_status(this)
    class(buffers), intent(in) :: this
    call this%print_report()
  end subroutine

  !> Frees the buffers that are not locked. With n locked, `info` is -n.
  subroutine reinit(this, info)
    class(buffers), intent(in) :: this
    integer, intent(out), optional :: info
    integer :: status
    call trim_used(kind_of(this))
    call ferry_pool_trim(chosen_device(), kind_of(this), 0, status)
    call report('reinit', status, info)
    if (locked(kind_of(this)) == 0) return
    if (.not. present(info)) call fail('reinit', 'some buffers are still locked')
    info = -locked(kind_of(this))
  end subroutine

  subroutine print_report(this, unit)
    class(buffers), intent(in) :: this
    integer, intent(in), optional :: unit
    integer(c_int64_t) :: in_use, cached, peak
    integer :: to
    to = output_unit
    if (present(unit)) to = unit
    call ferry_pool_get(chosen_device(), kind_of(this), FERRY_POOL_IN_USE, in_use)
    call ferry_pool_get(chosen_device(), kind_of(this), FERRY_POOL_CACHED, cached)
    call ferry_pool_get(chosen_device(), kind_of(this), FERRY_POOL_PEAK, peak)
    write (to, '(a, 4(a, i0))') merge('dev_buf', 'pin_buf', kind_of(this) == FERRY_MEM_DEVICE), &
        ': buffers locked ', locked(kind_of(this)), ', bytes in use ', in_use, ', cached ', cached, &
        ', at the peak ', peak
  end subroutine
end module

module tb_dev
  use ferry_devxlib_buffers, only: tb_dev_t
  implicit none
end module

module tb_pin
  use ferry_devxlib_buffers, only: tb_pin_t
  implicit none
end module

module device_fbuff_m
  use ferry_devxlib_buffers, only: tb_dev_t, tb_pin_t
  implicit none
  type(tb_dev_t) :: dev_buf
  type(tb_pin_t) :: pin_buf
end module
