#include <device_macros.h>
! A program as deviceXlib's callers write it, with target loops of its own if it is built for them.
! Its argument says where it must run, or names a mistake to make.
module storage
  use devxlib
  implicit none
  type :: vectors
    real, allocatable :: x(:), y(:)
  end type
end module

program caller
  use storage
  use device_fbuff_m, only: dev_buf
  use devxlib_environment
  use, intrinsic :: iso_c_binding
  use ferry, only: ferry_counter_get, ferry_device_for_rank, FERRY_COUNT_LAUNCHES, FERRY_HOST
  implicit none
  integer, parameter :: n = 1000
#include "device_memcpy_interf.f90"
#include "device_auxfunc_interf.f90"
  interface
    integer(c_int) function setenv(name, text, overwrite) bind(C)
      import
      character(c_char), intent(in) :: name(*), text(*)
      integer(c_int), value :: overwrite
    end function
  end interface
  type(vectors), target :: v
  real, pointer :: x(:), y(:), work(:)
  real :: unmapped(n)
  character(20) :: word
  integer(c_int64_t) :: launches
  integer :: device, info, i

  call get_command_argument(1, word)
  if (word == 'late' .or. word == 'late-team' .or. word == 'late-last') then
    if (setenv('FERRY_LOCAL_RANK'//c_null_char, '2'//c_null_char, 1) /= 0) error stop 'setenv'
#ifdef _OPENMP
    if (word == 'late-team') then
      !$omp parallel num_threads(2)
      call dev_buf%init()
      if (omp_get_default_device() /= mod(2, omp_get_num_devices())) error stop 'a thread strayed'
      !$omp end parallel
    end if
#endif
    word = merge('last  ', 'device', word == 'late-last')
  end if
  call ferry_device_for_rank(device, info)
  if (info /= 0) device = 0
#ifdef _OPENMP
  if (word == 'switch') call switch_devices()
  if (word == 'first' .or. word == 'last') then
    device = merge(0, omp_get_num_devices() - 1, word == 'first')
    call omp_set_default_device(device)
    word = 'device'
  end if
#endif
  v%x = [(4.*i, i=1, n)]
  allocate (v%y(n))
  if (.not. c_associated(c_loc(v%y))) error stop 'c_loc must still compile'
  call devxlib_map(v%x)
  call devxlib_map(v%y)
  x => v%x
  y => v%y
  call devxlib_memcpy_h2d(x, v%x)
  call devxlib_memset_d(y, val=3.)
  call dev_buf%lock_buffer(work, n, info)

  unmapped = 0
  select case (word)
  case ('unmapped')
    call devxlib_memcpy_h2d(unmapped, x)
  case ('range')
    call dev_memset(y, range1=[0, 5])
  case ('overrun')
    call devxlib_xAXPY_gpu(n, 1., x(2), 1, y, 1)
  case ('section')
    call devxlib_xAXPY_gpu(n, 1., x(::2), 1, y, 1)
  case ('types')
    call devxlib_xAXPY(1, 1., x, 1, i, 1)
  case ('partly')
    call devxlib_map(unmapped(:5))
    call devxlib_map(unmapped)
  case ('op')
    call dev_vec_upd_v_remap_v(1, y, x, 'T', [1], x, 'N')
  case ('index')
    call dev_vec_upd_remap(1, unmapped(:1), unmapped(2:3), [3])
  case ('box')
    call dev_mem_addscal(y, x(:9), range1=[1, 10])
  case ('leading')
    call devxlib_xGEMM_gpu('N', 'N', 4, 1, 1, 1, x, 3, x, 1, 0, y, 4)
  case ('matrix')
    call devxlib_xGEMM_gpu('N', 'N', 2, 2, 2, 1, x, 2, x, 2, 0, work, n)
  case ('locked')
    call dev_buf%reinit()
  end select

  call dev_memcpy(work, x)
#if defined(_OPENMP) && defined(__GFORTRAN__)
  !$omp target teams distribute parallel do simd
  do i = 1, n
    work(i) = work(i) + y(i)
    y(i) = 2*y(i)
  end do
#else
  call devxlib_xAXPY_gpu(n, 1., y, 1, work, 1)
  call devxlib_xAXPY_gpu(n, 1., y, 1, y, 1)
#endif
  call devxlib_xAXPY_gpu(n, 2., work, 1, v%y, 1)
  call devxlib_memcpy_d2h(v%y, y)
  if (any(v%y /= [(8.*i + 12, i=1, n)])) error stop 'wrong result'

  call dev_buf%release_buffer(work, info)
  call devxlib_unmap(v%x)
  call devxlib_unmap(v%y)
  if (any([devxlib_mapped(x), devxlib_mapped(y), info /= 0])) error stop 'something is still held'

  call ferry_counter_get(device, FERRY_COUNT_LAUNCHES, launches)
  if (word == 'host' .and. device /= FERRY_HOST) error stop 'it did not run on the host'
  if (word == 'device' .and. launches < 3) error stop 'it did not run on the device'
#ifdef _OPENMP

contains

  !> What was queued or locked on one device is still seen to from another.
  subroutine switch_devices()
    use device_fbuff_m, only: pin_buf
    use ferry, only: ferry_pool_get, FERRY_MEM_DEVICE, FERRY_POOL_CACHED
    integer, parameter :: long = 4000000
    real, pointer :: there(:), here(:)
    integer(c_int64_t) :: cached
    call dev_buf%lock_buffer(there, long)
    call pin_buf%lock_buffer(here, long)
    here = 0
    call dev_memset(there, 5.)
    call dev_memcpy_async(here, there, 1)
    call omp_set_default_device(mod(device + 1, omp_get_num_devices()))
    call dev_stream_sync(1)
    if (any(here(long:1:-1) /= 5)) error stop 'the sync did not wait'
    call dev_buf%dealloc()
    call pin_buf%dealloc()
    call ferry_pool_get(device, FERRY_MEM_DEVICE, FERRY_POOL_CACHED, cached)
    if (cached /= 0) error stop 'dealloc left memory in the pool'
    call omp_set_default_device(device)
  end subroutine
#endif
end program
