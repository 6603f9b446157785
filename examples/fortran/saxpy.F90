! y += a x on mapped host arrays, three ways: on the CPU, by a target loop of the program's own, and
! by Ferry.
!
! Build it with the flags of ferry-fortran-offload. Where Ferry has none, as this compiler cannot
! share its OpenMP runtime, define LOOP_IN_C and link saxpy_loop.c, which has the same loop.
program saxpy
  use, intrinsic :: iso_fortran_env
  use ferry
  use example_support
  implicit none

  type :: vectors
    real, allocatable :: x(:), y(:) ! host arrays, mapped to the device
  end type

#ifdef LOOP_IN_C
  interface
    subroutine own_loop(n, a, x, y, device) bind(C)
      use, intrinsic :: iso_c_binding
      integer(c_int), value :: n, device
      real(c_float), value :: a
      real(c_float), intent(in) :: x(n)
      real(c_float), intent(inout) :: y(n)
    end subroutine

    logical(c_bool) function own_loops_reach(device) bind(C)
      use, intrinsic :: iso_c_binding
      integer(c_int), value :: device
    end function
  end interface
  character(*), parameter :: own_way = 'target loop, in C'
#else
  character(*), parameter :: own_way = 'target loop'
#endif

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
  if (device /= FERRY_HOST) then
    if (.not. own_loops_reach(device)) then
      write (error_unit, '(a)') "error: this program's target loops run on the host, and Ferry on a device.", &
        "Build it with the flags of ferry-fortran-offload: see the top of docs/fortran.md."
      stop 1, quiet=.true.
    end if
  end if

  allocate (v%x(n), v%y(n), stat=status)
  if (status /= 0) call usage_error('--length: there is no memory for so many elements')
  do i = 1, n
    v%x(i) = 4*real(i)
  end do
  call ferry_map(v%x, device, FERRY_TO_DEVICE)
  call ferry_map(v%y, device, FERRY_NO_COPY)

  print '(i0, a)', n, ' elements'
  call run('CPU loop')
  call run(own_way)
  call run('ferry_axpy')

  call ferry_unmap(v%x, device, FERRY_NO_COPY)
  call ferry_unmap(v%y, device, FERRY_NO_COPY)
  call report(passed, 3 - passed)

contains

#ifndef LOOP_IN_C
  ! OpenMP finds x and y in its present table, so nothing is copied.
  subroutine own_loop(n, a, x, y, device)
    !$ use omp_lib, only: omp_set_default_device
    integer, value :: n, device
    real, value :: a
    real, intent(in) :: x(n)
    real, intent(inout) :: y(n)
    logical :: offload
    integer :: i

    offload = device /= FERRY_HOST
    !$ if (offload) call omp_set_default_device(device) ! flang 21 has no `device` clause
    !$omp target teams distribute parallel do simd if(target: offload)
    do i = 1, n
      y(i) = y(i) + a*x(i)
    end do
  end subroutine

  ! OpenMP falls back on the host in silence, and without its flag these lines are comments.
  logical function own_loops_reach(device) result(reached)
    !$ use omp_lib, only: omp_is_initial_device, omp_set_default_device
    integer, value :: device

    reached = device == FERRY_HOST
    if (reached) return
    !$ call omp_set_default_device(device)
    !$omp target map(tofrom: reached)
    !$ reached = .not. omp_is_initial_device()
    !$omp end target
  end function
#endif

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
        call own_loop(n, a, v%x, v%y, device)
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
