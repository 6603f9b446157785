! A Fortran program with target loops of its own. Its argument says where it must run.
program own_loops
  !$ use omp_lib
  use ferry
  implicit none
  integer, parameter :: n = 1000
  real, allocatable :: ferrys(:), mine(:)
  real, pointer, contiguous :: memory(:)
  character(10) :: place
  integer :: device, i
  logical :: on_host

  call get_command_argument(1, place)
  device = ferry_default_device()
  on_host = .true.
  !$omp target map(tofrom: on_host)
  !$ on_host = omp_is_initial_device()
  !$omp end target
  if (on_host .neqv. place == 'host') error stop 'the loops are not where they should run'
  if (on_host .neqv. device == FERRY_HOST) error stop 'Ferry is not where it should run'

  ! The program's loop finds Ferry's mapping.
  ferrys = [(real(i), i=1, n)]
  call ferry_map(ferrys, device, FERRY_TO_DEVICE)
  !$omp target teams distribute parallel do
  do i = 1, n
    ferrys(i) = 2*ferrys(i)
  end do
  if (.not. on_host .and. ferrys(n) /= n) error stop 'the loop changed the host''s copy'

  ! Ferry finds the program's.
  mine = [(1., i=1, n)]
  !$omp target enter data map(to: mine)
  call ferry_axpy(10, ferrys, mine, on=ferry_mapped(device))
  if (.not. on_host .and. mine(n) /= 1) error stop 'Ferry changed the host''s copy'
  !$omp target exit data map(from: mine)
  call ferry_unmap(ferrys, device, FERRY_NO_COPY)
  if (any(mine /= [(20.*i + 1, i=1, n)])) error stop 'wrong result on mapped arrays'

  ! The program's loop works on Ferry's device memory.
  call ferry_alloc(memory, [n], device)
  call ferry_copy(memory, mine)
  call negate(memory)
  call ferry_copy(ferrys, memory)
  call ferry_free(memory)
  if (any(ferrys /= -mine)) error stop 'wrong result on device memory'

contains

  subroutine negate(x)
    real, intent(inout) :: x(n)
    integer :: j
#ifdef __flang__
    !$omp target teams distribute parallel do has_device_addr(x)
#else
    !$omp target teams distribute parallel do is_device_ptr(x)
#endif
    do j = 1, n
      x(j) = -x(j)
    end do
  end subroutine
end program
