! y += a x on mapped host arrays, three ways: on the CPU, by a loop of the program's own, and by
! Ferry.
program saxpy
  use, intrinsic :: iso_fortran_env
  use ferry
  use example_support
  implicit none

  type :: vectors
    real, allocatable :: x(:), y(:) ! host arrays, mapped to the device
  end type

  real, parameter :: a = 2
  type(vectors) :: v
  type(option) :: options(1)
  integer :: n = 1000000, device, i, status, passed = 0

  options%name = 'length'
  call read_options(options, [character(60) :: 'Usage: saxpy [OPTION...]', &
    'Computes y += a x three ways, and times and checks each.', '', &
    '  [--length] N    elements in each vector (1000000)'], .true.)
  if (size(options(1)%values) > 0) n = options(1)%values(1)
  if (n < 1) call usage_error('--length must be at least 1')
  device = choose_device()

  allocate (v%x(n), v%y(n), stat=status)
  if (status /= 0) call usage_error('--length: there is no memory for so many elements')
  do i = 1, n
    v%x(i) = 4*real(i)
  end do
  call ferry_map(v%x, device, FERRY_TO_DEVICE)
  call ferry_map(v%y, device, FERRY_NO_COPY)

  print '(i0, a)', n, ' elements'
  call run('CPU loop')
  call run('own loop, on the host')
  call run('ferry_axpy')

  call ferry_unmap(v%x, device, FERRY_NO_COPY)
  call ferry_unmap(v%y, device, FERRY_NO_COPY)
  call report(passed, 3 - passed)

contains

  ! Works on the device's copies, as a kernel would. Neither gfortran nor flang 19 can compile a
  ! `target teams distribute parallel do` for Ferry's devices; with a compiler that can, that loop
  ! finds x and y in OpenMP's present table, and needs no update.
  subroutine own_loop()
    call ferry_update(v%x, device, FERRY_TO_HOST)
    call ferry_update(v%y, device, FERRY_TO_HOST)
    do concurrent(i=1:n)
      v%y(i) = v%y(i) + a*v%x(i)
    end do
    call ferry_update(v%y, device, FERRY_TO_DEVICE)
  end subroutine

  subroutine run(way)
    character(*), intent(in) :: way
    real(real64) :: start, seconds
    logical :: right
    integer :: round, j

    do round = 1, 2 ! the first also loads the kernel
      v%y = 3
      call ferry_update(v%y, device, FERRY_TO_DEVICE)
      start = seconds_now()
      select case (way)
      case ('CPU loop')
        v%y = v%y + a*v%x
      case ('ferry_axpy')
        call ferry_axpy(a, v%x, v%y, on=ferry_mapped(device))
      case default
        call own_loop()
      end select
      seconds = seconds_now() - start
    end do
    if (way /= 'CPU loop') call ferry_update(v%y, device, FERRY_TO_HOST)

    right = .true.
    do j = 1, n
      right = right .and. abs(v%y(j)/(3 + 4*a*real(j, real64)) - 1) <= 1e-6
    end do
    print '(a, t22, f10.3, 2a)', way, 1e3*seconds, ' ms  ', merge('passed', 'FAILED', right)
    if (right) passed = passed + 1
  end subroutine
end program
