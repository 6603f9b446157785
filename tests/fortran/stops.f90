! Mistakes that end the program, for stops.test. The argument picks one.
program stops
  use ferry
  implicit none
  real, pointer :: x(:)
  character(20) :: mistake

  call get_command_argument(1, mistake)
  call ferry_alloc(x, 8, ferry_default_device())
  print '(a)', 'output before'
  select case (mistake)
  case ('library')
    call ferry_device_sync(99)
  case ('shim')
    call ferry_copy(x, x(:3))
  case ('unassociated')
    call ferry_free(x)
    call ferry_fill(x, 0)
  case ('temporary')
    call fill_explicit_shape(x(::2))
  case ('none')
    call ferry_fill(x(::2), 0)
  end select
  print '(a)', 'output after'

contains

  subroutine fill_explicit_shape(part)
    real, intent(inout) :: part(4)
    call ferry_fill(part, 0)
  end subroutine
end program
