! What the Fortran examples share: their options, the clock and their reports.
module example_support
  use, intrinsic :: iso_fortran_env
  use ferry
  implicit none
  private
  public :: read_options, usage_error, choose_device, seconds_now, report

  !> An option that takes up to `most` integers. read_options sets `values`.
  type, public :: option
    character(10) :: name
    integer :: most = 1
    integer, allocatable :: values(:)
  end type

contains

  subroutine usage_error(message)
    character(*), intent(in) :: message
    write (error_unit, '(3a)') 'error: ', message, ' (see --help)'
    stop 2, quiet=.true.
  end subroutine

  !> Names take one dash or two, and any case. Values follow as words or after `=`, and a list is
  !> split at spaces, commas, colons and `x`. With `positional`, the first name may be left out.
  subroutine read_options(options, help, positional)
    type(option), intent(inout) :: options(:)
    character(*), intent(in) :: help(:)
    logical, intent(in) :: positional
    character(:), allocatable :: word, name
    integer :: i, line, current, equals

    do i = 1, size(options)
      options(i)%values = [integer ::]
    end do
    current = merge(1, 0, positional)
    do i = 1, command_argument_count()
      call get_argument(i, word)
      if (is_name(word)) then
        equals = index(word//'=', '=')
        name = word(verify(word//' ', '-'):equals - 1)
        if (name == 'help' .or. name == 'h') then
          print '(a)', (trim(help(line)), line=1, size(help))
          stop
        end if
        do current = size(options), 1, -1
          if (options(current)%name == name) exit
        end do
        if (current == 0) call usage_error("unknown option '"//word//"'")
        options(current)%values = [integer ::]
        call take_values(options(current), word(equals + 1:))
        call get_argument(i + 1, word)
        if (size(options(current)%values) == 0 .and. (word == '' .or. is_name(word))) &
          call usage_error('--'//name//' needs a value')
      else
        if (current == 0) call usage_error("unknown argument '"//word//"'")
        call take_values(options(current), word)
      end if
    end do
  end subroutine

  ! In lower case; empty if there is no such argument.
  subroutine get_argument(number, word)
    integer, intent(in) :: number
    character(:), allocatable, intent(out) :: word
    integer :: length, i
    call get_command_argument(number, length=length)
    word = repeat(' ', length)
    if (length > 0) call get_command_argument(number, word)
    do i = 1, length
      if (word(i:i) >= 'A' .and. word(i:i) <= 'Z') word(i:i) = achar(iachar(word(i:i)) + 32)
    end do
  end subroutine

  pure logical function is_name(word)
    character(*), intent(in) :: word
    is_name = .false.
    if (len(word) > 1) is_name = word(1:1) == '-' .and. scan(word(2:2), '0123456789') == 0
  end function

  subroutine take_values(chosen, text)
    type(option), intent(inout) :: chosen
    character(*), intent(in) :: text
    character(:), allocatable :: name, word
    real(real64) :: number ! so that 1e6 will do
    integer :: first, last, status

    name = '--'//trim(chosen%name)
    last = -1
    do while (last + 1 < len(text))
      first = last + 2
      last = first + scan(text(first:)//' ', ' ,:x') - 2
      word = text(first:last)
      if (word == '') cycle
      number = 0
      status = verify(word, '+-.0123456789e') + scan(word(2:), '+-')
      if (status == 0) read (word, *, iostat=status) number
      if (status /= 0 .or. number /= aint(number) .or. abs(number) > huge(0)) &
        call usage_error(name//": '"//word//"' is not a whole number of at most 31 bits")
      if (size(chosen%values) == chosen%most) call usage_error(name//' has too many values')
      chosen%values = [chosen%values, int(number)]
    end do
  end subroutine

  !> The default device. Says where the program runs.
  integer function choose_device() result(device)
    integer :: count
    call ferry_device_count(count) ! stops if offload is mandatory and there is no device
    device = ferry_default_device()
    if (device == FERRY_HOST) then
      print '(3a)', 'Running on the host (Ferry was built for ', ferry_build_targets(), ')'
    else
      print '(a, i0, 3a)', 'Running on device ', device, ' (', ferry_device_name(device), ')'
    end if
  end function

  real(real64) function seconds_now()
    integer(int64) :: ticks, rate
    call system_clock(ticks, rate)
    seconds_now = real(ticks, real64)/rate
  end function

  subroutine report(passed, failed)
    integer, intent(in) :: passed, failed
    print '(i0, a, i0, a)', passed, ' passed, ', failed, ' failed'
    if (failed > 0) stop 1, quiet=.true.
  end subroutine
end module
