! Managed arrays.
program test_managed
  use checks
  implicit none
  integer, parameter :: page = FERRY_MANAGED_PAGE/8

  call start()
  call coherence()
  call larger_than_the_budget()
  call many_held()
  call host_acquire_on_a_stream()
  call refusals()
  call finish()

contains

  subroutine coherence()
    type(ferry_managed) :: array
    type(ferry_stream) :: stream
    real(dp), pointer :: part(:), again(:)
    real(dp) :: total
    character(:), allocatable :: report

    call ferry_stream_create(stream, device, FERRY_STREAM_SHARED)
    call ferry_managed_create(array, FERRY_F64, 4*page)
    call ferry_managed_set_label(array, 'density ')
    call ferry_memory_report(report)
    call check(index(report, 'density') > 0, 'a label')
    call ferry_managed_acquire(array, part, FERRY_HOST, FERRY_DISCARD)
    part = 1
    call ferry_managed_release(array, part, FERRY_NOW)
    call check(.not. associated(part), 'a release nullifies')

    call mark()
    call ferry_managed_acquire(array, part, device, FERRY_READ_WRITE, [page + 1, 2*page], stream)
    call check(lbound(part, 1) == page + 1 .and. ubound(part, 1) == 2*page, 'the bounds are the range')
    call ferry_scal(3, part(page + 1::2), stream=stream)
    call ferry_managed_release(array, part, stream)
    call ferry_managed_acquire(array, part, FERRY_HOST, FERRY_READ)
    call check(counted(launches=1, transfers=2, bytes=2*FERRY_MANAGED_PAGE), 'one page goes and returns')
    call check(all(part(page + 1:2*page:2) == 3) .and. sum(part) == 5*page, 'the values')
    call ferry_managed_release(array, part, FERRY_NOW)

    call ferry_managed_prefetch(array, device)
    call mark()
    call ferry_managed_acquire(array, part, device, FERRY_READ)
    call ferry_managed_acquire(array, again, device, FERRY_READ, [1_int64, 2_int64])
    call check(counted(transfers=0), 'a prefetch')
    call ferry_managed_release(array, part, FERRY_NOW)
    call ferry_sum(again, total)
    call check(total == 2, 'a reader outlasts another')
    call ferry_managed_release(array, again, FERRY_NOW)
    call ferry_managed_acquire(array, part, device, FERRY_READ, [9, 2])
    call check(size(part) == 0, 'an empty range')
    call ferry_managed_release(array, part, FERRY_NOW)
    call ferry_managed_destroy(array)
    call ferry_stream_destroy(stream)
  end subroutine

  subroutine larger_than_the_budget()
    integer, parameter :: n = 16384
    complex(sp), allocatable, target :: bands(:, :)
    complex(sp), pointer :: band(:)
    type(ferry_managed) :: array
    integer(int64) :: evictions
    integer :: b

    allocate (bands(n, 6), source=(1._sp, 2._sp))
    call ferry_budget_set(device, 2*8*n)
    call ferry_managed_adopt(array, bands)
    do b = 1, 6
      call ferry_managed_acquire(array, band, device, FERRY_READ_WRITE, range=[(b - 1)*n + 1, b*n])
      call ferry_scal(b, band)
      call ferry_managed_release(array, band, FERRY_NOW)
    end do
    call ferry_budget_get(device, FERRY_BUDGET_EVICTIONS, evictions)
    call ferry_managed_destroy(array)
    call ferry_budget_set(device, huge(0_int64))
    call check(evictions > 0 .or. device == FERRY_HOST, 'evictions')
    call check(all([(all(bands(:, b) == b*(1, 2)), b=1, 6)]), 'an adopted array gets its values back')
  end subroutine

  ! Readers that overlap and repeat, released oldest first: each stays known as the device's.
  subroutine many_held()
    integer, parameter :: readers = 600, width = 5
    type :: reader
      real(dp), pointer :: part(:)
    end type
    type(reader) :: held(readers)
    type(ferry_managed) :: array
    real(dp), target :: values(readers)
    real(dp) :: totals(readers)
    integer :: first(readers), i

    values = [(real(i, dp), i=1, readers)]
    first = [(1 + mod(7*i, readers/2), i=1, readers)]
    call ferry_managed_adopt(array, values)
    do i = 1, readers
      call ferry_managed_acquire(array, held(i)%part, device, FERRY_READ, [first(i), first(i) + width - 1])
    end do
    call mark()
    do i = 1, readers
      call ferry_sum(held(i)%part, totals(i))
      call ferry_managed_release(array, held(i)%part, FERRY_NOW)
    end do
    call check(counted(launches=readers), 'each sum runs on the device')
    call check(all(totals == width*(first + 2)), 'the sums of many held views')
    call ferry_managed_destroy(array)
  end subroutine

  subroutine host_acquire_on_a_stream()
    type(ferry_managed) :: array
    type(ferry_stream) :: stream
    real(dp), target :: values(8)
    real(dp), pointer :: part(:)

    values = 1
    call ferry_stream_create(stream, device, FERRY_STREAM_SHARED)
    call ferry_managed_adopt(array, values)
    call ferry_managed_acquire(array, part, device, FERRY_READ_WRITE, stream=stream)
    call ferry_scal(2, part, stream=stream)
    call ferry_managed_release(array, part, stream)
    call ferry_stream_call(give_up, stream=stream)
    call ferry_managed_acquire(array, part, FERRY_HOST, FERRY_DISCARD, stream=stream, stat=stat)
    call refused(FERRY_ERR_CALLBACK, 'ferry_stream_call')
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_managed_acquire(array, part, FERRY_HOST, FERRY_READ, stream=stream)
    call check(all(part == 2), 'an acquire on the host is current on return')
    call ferry_managed_release(array, part, FERRY_NOW)
    call ferry_managed_destroy(array)
    call ferry_stream_destroy(stream)
  end subroutine

  subroutine refusals()
    type(ferry_managed) :: array
    integer, pointer :: part(:), section(:)
    real(sp), pointer :: reals(:)
    integer, target :: host(6)
    integer(int64) :: acquired

    host = 0
    call ferry_managed_adopt(array, host(::2), stat)
    call refused(FERRY_ERR_ARGUMENT, 'host is not contiguous')
    call ferry_managed_adopt(array, host)
    call ferry_managed_acquire(array, reals, device, FERRY_READ, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'array is integer(int32), and part is real(real32)')
    call ferry_managed_acquire(array, part, device, FERRY_READ, [0, 5], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'range is 0:5, outside the bounds 1:6')
    call ferry_managed_acquire(array, part, device, FERRY_READ, 3, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'a first and a last index')
    call ferry_managed_release(array, part, FERRY_NOW, stat)
    call refused(FERRY_ERR_ARGUMENT, 'not associated')

    call ferry_managed_acquire(array, part, device, FERRY_READ)
    section => part(2:)
    call ferry_managed_release(array, section, FERRY_NOW, stat)
    call refused(FERRY_ERR_ARGUMENT, 'no unreleased acquire')
    call ferry_managed_destroy(array, stat)
    call refused(FERRY_ERR_BUSY, 'ferry_managed_destroy')
    call ferry_managed_get(array, FERRY_MANAGED_ACQUIRED, acquired)
    call check(acquired == 1, 'refusals hold and drop nothing')
    call ferry_managed_release(array, part, FERRY_NOW)
    call ferry_managed_destroy(array)
  end subroutine
end program
