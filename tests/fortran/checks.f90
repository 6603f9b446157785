! What the Fortran tests share. A failed check is printed and counted, and the program goes on.
module checks
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env
  use ferry
  implicit none

  integer, parameter :: sp = real32, dp = real64
  integer :: device = FERRY_HOST
  logical :: has_copies !< a mapped array has two, unless the device shares the host's memory
  integer :: stat = FERRY_OK !< for calls that `refused` then looks at
  integer, private :: passed = 0, failed = 0
  integer(int64), private :: at_mark(3)
  logical, volatile, private :: gate_open = .false.

  interface
    integer(c_int) function usleep(microseconds) bind(C)
      import
      integer(c_int), value :: microseconds
    end function
  end interface

contains

  subroutine start()
    integer :: count, seed, length, i
    character(20) :: text
    device = ferry_default_device()
    if (ferry_build_targets() /= 'host' .and. device == FERRY_HOST) error stop 'there is no device'
    call get_environment_variable('FERRY_TEST_SHARED_MEMORY', length=length)
    has_copies = device /= FERRY_HOST .and. length == 0

    seed = 1
    call get_environment_variable('FERRY_TEST_SEED', text, length)
    if (length > 0) read (text, *) seed
    print '(a, i0)', 'FERRY_TEST_SEED=', seed
    call random_seed(size=count)
    call random_seed(put=[(ieor(seed, 7919*i), i=1, count)])
  end subroutine

  subroutine finish()
    print '(i0, a, i0, a)', passed, ' passed, ', failed, ' failed'
    if (failed > 0 .or. passed == 0) error stop 1
  end subroutine

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) then
      passed = passed + 1
    else
      failed = failed + 1
      print '(2a)', 'FAILED: ', what
      flush (output_unit)
    end if
  end subroutine

  !> The last call must have set `stat` to this code, with these words in its message.
  subroutine refused(code, words)
    integer, intent(in) :: code
    character(*), intent(in) :: words
    character(:), allocatable :: message
    message = ferry_last_error()
    call check(stat == code .and. index(message, words) > 0, &
               'wanted "'//words//'", got '//ferry_status_name(stat)//', '//message)
    stat = FERRY_OK
  end subroutine

  integer function between(low, high)
    integer, intent(in) :: low, high
    real(dp) :: fraction
    call random_number(fraction)
    between = low + int(fraction*(high - low + 1))
  end function

  integer(int64) function counter(key)
    integer, intent(in) :: key
    call ferry_counter_get(device, key, counter)
  end function

  subroutine mark()
    at_mark = [counter(FERRY_COUNT_LAUNCHES), counter(FERRY_COUNT_TRANSFERS), counter(FERRY_COUNT_BYTES)]
  end subroutine

  !> Whether the device has done just this since `mark`. The host counts nothing.
  logical function counted(launches, transfers, bytes)
    integer, intent(in), optional :: launches, transfers, bytes
    integer(int64) :: done(3), wanted(3)
    done = [counter(FERRY_COUNT_LAUNCHES), counter(FERRY_COUNT_TRANSFERS), counter(FERRY_COUNT_BYTES)]
    done = done - at_mark
    wanted = done
    if (present(launches)) wanted(1) = launches
    if (present(transfers)) wanted(2) = transfers
    if (present(bytes)) wanted(3) = bytes
    counted = all(done == merge(wanted, 0_int64, device /= FERRY_HOST))
    if (.not. counted) print '(a, 3(1x, i0))', 'launches, transfers and bytes:', done
  end function

  !> Keeps a shared stream busy until open_gate. It fails after 20 s, so that a call that waits by
  !> mistake fails the test.
  subroutine close_gate(stream)
    type(ferry_stream), intent(in) :: stream
    gate_open = .false.
    call ferry_stream_call(wait_at_gate, stream=stream)
  end subroutine

  subroutine open_gate()
    gate_open = .true.
  end subroutine

  integer(c_int) function wait_at_gate(args) bind(C)
    type(c_ptr), value :: args
    integer :: i
    do i = 1, 20000
      if (gate_open) exit
      if (usleep(1000) /= 0) cycle
    end do
    wait_at_gate = merge(0, 1, gate_open .and. .not. c_associated(args))
  end function

  integer(c_int) function give_up(args) bind(C)
    type(c_ptr), value :: args
    give_up = merge(2, 1, c_associated(args))
  end function

  !> A callback that keeps its stream busy for a moment.
  integer(c_int) function dawdle(args) bind(C)
    type(c_ptr), value :: args
    dawdle = merge(1, usleep(20000), c_associated(args))
  end function
end module
