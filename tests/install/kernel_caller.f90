! A Fortran program whose kernel is in C. Its argument says where it must run.
program kernel_caller
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none
  interface
    integer(c_int) function double_mapped(n, x) bind(C)
      import
      integer(c_int), value :: n
      real(c_float), intent(inout) :: x(n)
    end function

    integer(c_int) function count_threads() bind(C)
      import
    end function
  end interface
  integer, parameter :: n = 1000
  real :: x(n), y(n)
  character(10) :: place
  integer :: device, i

  call get_command_argument(1, place)
  device = ferry_default_device()
  if (count_threads() /= 2) error stop 'the threads of C are confused'
  !$omp parallel do
  do i = 1, n
    x(i) = real(i)
    y(i) = 1
  end do
  call ferry_map(x, device, FERRY_TO_DEVICE)
  call ferry_map(y, device, FERRY_TO_DEVICE)
  if ((double_mapped(n, x) /= 0) .neqv. place == 'host') error stop 'not where it should run'
  call ferry_axpy(10, x, y, on=ferry_mapped(device))
  call ferry_unmap(x, device, FERRY_NO_COPY)
  call ferry_unmap(y, device, FERRY_TO_HOST)
  if (any(y /= [(20.*i + 1, i=1, n)])) error stop 'wrong result'
end program
