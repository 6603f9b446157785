! A program of another project, for tests/install/run. Its argument says where it must run.
program consumer
  use ferry
  implicit none
  real, pointer, contiguous :: x(:, :)
  real :: back(2)
  character(10) :: place
  integer :: device

  call get_command_argument(1, place)
  device = ferry_default_device()
  if ((device == FERRY_HOST) .neqv. (place == 'host')) error stop 'not where it should run'

  call ferry_alloc(x, [2, 2], device, lbound=[0, 0])
  call ferry_copy(x, reshape([1., 2., 3., 4.], [2, 2]))
  call ferry_axpy(10, x(0, :), x(1, :))
  call ferry_copy(back, x(1, :))
  call ferry_free(x)
  if (any(back /= [12, 34])) error stop 'wrong result'
end program
