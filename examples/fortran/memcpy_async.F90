! Moves a box of an array to the device, across it and back, for five types in ranks 1 to 4.
! memcpy_case.fi has the calls; the preprocessor repeats them for each type and rank.
program memcpy_async
  use, intrinsic :: iso_fortran_env
  use ferry
  use example_support
  implicit none

  integer :: dims(4) = 20, lower(4) = 1, box(2, 4)
  integer :: device, passed = 0, failed = 0
  type(ferry_stream) :: stream

  call read_shape()
  device = choose_device()
  call say_if_pinned()
  call ferry_stream_create(stream, device, FERRY_STREAM_TASKS)

! FROM converts from double complex.
#define ELEMENT integer(int32)
#define FROM(z) int(1e9_real64*z, int32)
#define NAME 'int32'
#include "memcpy_ranks.fi"
#define ELEMENT real(real32)
#define FROM(z) real(z, real32)
#define NAME 'real32'
#include "memcpy_ranks.fi"
#define ELEMENT real(real64)
#define FROM(z) real(z, real64)
#define NAME 'real64'
#include "memcpy_ranks.fi"
#define ELEMENT complex(real32)
#define FROM(z) cmplx(z, kind=real32)
#define NAME 'complex32'
#include "memcpy_ranks.fi"
#define ELEMENT complex(real64)
#define FROM(z) z
#define NAME 'complex64'
#include "memcpy_ranks.fi"

  call ferry_stream_destroy(stream)
  call report(passed, failed)

contains

  subroutine read_shape()
    type(option) :: options(3)
    integer :: given
    options%name = [character(10) :: 'dims', 'lbound', 'range']
    options%most = [4, 4, 8]
    call read_options(options, [character(80) :: &
      'Usage: memcpy_async [OPTION...]', &
      'Uploads a box of an array, copies and conjugates it on the device, downloads it', &
      'and checks it, in ranks 1 to 4. Axes that an option leaves out keep the default.', '', &
      "  --dims EXTENT ...         each axis's extent (20)", &
      "  --lbound INDEX ...        each axis's first index (1)", &
      "  --range FIRST LAST ...    each axis's first and last index in the box (all)"], .false.)

    dims(:size(options(1)%values)) = options(1)%values
    lower(:size(options(2)%values)) = options(2)%values
    if (any(dims < 0)) call usage_error('--dims: an extent is negative')
    if (product(max(real(dims, real64), 1._real64)) > huge(0)) &
      call usage_error('--dims: there are too many elements')
    if (any(lower > huge(0) - dims)) call usage_error('--lbound: the last index is too large')

    given = size(options(3)%values)
    if (mod(given, 2) /= 0) call usage_error('--range needs a first and a last index for each axis')
    box(1, :) = lower
    box(2, :) = lower + dims - 1
    box(:, :given/2) = reshape(options(3)%values, [2, given/2])
    if (any(box(1, :) <= box(2, :) .and. (box(1, :) < lower .or. box(2, :) >= lower + dims))) &
      call usage_error('--range is outside the indices that --lbound and --dims give')
  end subroutine

  subroutine say_if_pinned()
    real, pointer, contiguous :: probe(:)
    integer(int64) :: pinned
    call ferry_alloc(probe, 1, device, FERRY_MEM_PINNED)
    call ferry_pointer_get(probe, FERRY_POINTER_PINNED, pinned)
    call ferry_free(probe)
    print '(2a)', 'Host memory is ', trim(merge('pinned    ', 'not pinned', pinned == 1))
  end subroutine

  ! Random values, in array element order, and what must come back: their conjugates inside the
  ! box, and the background outside.
  subroutine make_values(rank, background, values, expected)
    integer, intent(in) :: rank
    complex(real64), intent(in) :: background
    complex(real64), allocatable, intent(out) :: values(:), expected(:)
    real(real64) :: parts(2)
    integer :: i, axis, rest, index
    allocate (values(product(dims(:rank))), expected(product(dims(:rank))))
    do i = 1, size(values)
      call random_number(parts)
      values(i) = cmplx(parts(1), parts(2), real64)
      expected(i) = conjg(values(i))
      rest = i - 1
      do axis = 1, rank
        index = lower(axis) + mod(rest, dims(axis))
        rest = rest/dims(axis)
        if (index < box(1, axis) .or. index > box(2, axis)) expected(i) = background
      end do
    end do
  end subroutine

  subroutine record(name, rank, seconds, right)
    character(*), intent(in) :: name
    integer, intent(in) :: rank
    real(real64), intent(in) :: seconds
    logical, intent(in) :: right
    print '(a, t12, a, i0, i11, a, i10, a, f10.3, 2a)', name, 'rank ', rank, &
      product(max(box(2, :rank) + 1_int64 - box(1, :rank), 0_int64)), ' of', &
      product(dims(:rank)), ' elements', 1e3*seconds, ' ms  ', merge('passed', 'FAILED', right)
    if (right) passed = passed + 1
    if (.not. right) failed = failed + 1
  end subroutine
end program
