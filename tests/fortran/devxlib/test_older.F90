#include <device_macros.h>
! The dev_ calls, from their module and from the includes, and the buffers.
program test_older
  use checks
  use devxlib
  use deviceXlib_m
  use device_auxfunc_m
  use device_memcpy_m
  use device_fbuff_m
  use devxlib_async
  use devxlib_cublas
  use devxlib_memcpy
  implicit none

  call start()
  call sides()
  call includes()
  call streams()
  call buffers()
  call own_objects()
  call arithmetic(.false.)
  call arithmetic(.true.)
  call finish()

contains

  subroutine sides()
    real(dp) :: host(6), other(6), mapped(6)
    real(dp), pointer :: memory(:)

    host = [1, 2, 3, 4, 5, 6]
    call mark()
    call dev_memset(other)
    call dev_memcpy(other, host, [2, 3])
    call check(counted(launches=0, transfers=0), 'host arrays stay on the host')
    call check(all(other == [0, 2, 3, 0, 0, 0]), 'a copy on the host')

    mapped = -1
    call devxlib_map(mapped)
    call dev_buf%lock_buffer(memory, 6, stat)
    call mark()
    call dev_memcpy(mapped, host)
    call dev_memset(mapped, 8, range1=[0, 0], lbound1=0)
    call dev_memcpy(memory, mapped)
    call dev_memcpy(other, memory)
    call check(counted(launches=2, transfers=2), 'mapped arrays and buffers are on the device')
    call check(all(other == [8, 2, 3, 4, 5, 6]), 'a round trip')
    call check(all(mapped == -1) .or. .not. has_copies, 'the host copy is left alone')
    call devxlib_xAXPY_gpu(6, -1._dp, mapped, 1, memory, 1)
    call devxlib_memcpy_d2h(other, memory)
    call check(all(other == 0), 'a buffer in the calls with a suffix')
    call dev_buf%release_buffer(memory, stat)
    call devxlib_unmap(mapped)
  end subroutine

  ! Here they hide the module, which the host has used.
  subroutine includes()
    complex :: a(3), b(3)
#include "device_memcpy_interf.f90"
#include "device_auxfunc_interf.f90"
    interface
      subroutine conjugate_into(b, a, n)
        integer, intent(in) :: n
        complex, intent(in) :: a(n)
        complex, intent(inout) :: b(n)
      end subroutine
    end interface
    a = [(1, 2), (3, 4), (5, 6)]
    call devxlib_map(b)
    call mark()
    call conjugate_into(b, a, 3)
    call dev_conjg(b, range1=[3, 3])
    call dev_memcpy(a, b)
    call check(counted(launches=3, transfers=2), 'the includes reach the device')
    call check(all(a == [(9, -9), (3, -4), (5, 6)]), 'the includes')
    call devxlib_unmap(b)
  end subroutine

  subroutine streams()
    integer(int64), parameter :: handle = 94000000000000_int64
    integer, pointer :: pinned(:, :), back(:, :), memory(:, :)
    type(ferry_stream) :: default

    call pin_buf%lock_buffer(pinned, [3, 2], stat)
    call pin_buf%lock_buffer(back, [3, 2], stat)
    call dev_buf%lock_buffer(memory, [3, 2], stat)
    pinned = 5
    back = 0
    call ferry_stream_default(default, device)
    call close_gate(default)
    call dev_memcpy_async(memory, pinned, handle)
    call dev_memcpy_async(back, memory, stream=handle, range2=[2, 2])
    call check(.not. logical(ferry_stream_query(default)), 'copies of pinned memory do not wait')
    call open_gate()
    call dev_stream_sync(handle)
    call check(all(back(:, 1) == 0) .and. all(back(:, 2) == 5), 'a numbered stream')

    pinned = 4
    call ferry_stream_call(dawdle, stream=default)
    call dev_memcpy_async(back, pinned, 3)
    call devxlib_async_synchronize(3)
    call check(all(back == 4), 'devxlib_async_synchronize')
    call check(devxlib_async2stream(3) == 0, "the vendor's default stream")

    ! The gate fails the test if the copy syncs the streams that have nothing left to do.
    call dev_stream_sync(0)
    call close_gate(default)
    call dev_memcpy(back, pinned)
    call check(.not. logical(ferry_stream_query(default)), 'idle numbers are not synced')
    call open_gate()
    call ferry_stream_sync(default)

    pinned = 6
    call ferry_stream_call(dawdle, stream=default)
    call dev_memcpy_async(memory, pinned, 2)
    call dev_memcpy(back, memory)
    call check(all(back == 6), 'a call without a stream follows those with one')
    call pin_buf%release_buffer(pinned, stat)
    call pin_buf%release_buffer(back, stat)
    call dev_buf%release_buffer(memory, stat)
  end subroutine

  subroutine buffers()
    complex(dp), pointer, contiguous :: big(:, :, :, :, :, :)
    logical, pointer :: flags(:), part(:)
    integer(int64) :: value, allocations
    character(100) :: line
    integer :: unit

    call dev_buf%lock_buffer(big, [2, 3, 1, 2, 2, 50], stat)
    call ferry_pointer_get(big, FERRY_POINTER_KIND, value)
    call check(stat == 0 .and. value == FERRY_MEM_DEVICE .and. all(ubound(big) == [2, 3, 1, 2, 2, 50]), &
               'a buffer of rank 6')
    call check(.not. devxlib_mapped(big), 'a buffer is not mapped')
    call dev_buf%release_buffer(big, info=stat)
    call check(stat == 0 .and. .not. associated(big), 'released')
    allocations = counter(FERRY_COUNT_ALLOCATIONS)
    call dev_buf%lock_buffer(big, [50, 2, 2, 1, 3, 2], stat)
    call check(counter(FERRY_COUNT_ALLOCATIONS) == allocations, 'a released buffer is used again')

    open (newunit=unit, status='scratch')
    call dev_buf%print_report(unit)
    rewind (unit)
    read (unit, '(a)') line
    close (unit)
    call check(index(line, 'dev_buf: buffers locked 1, bytes in use ') == 1, line)
    call dev_buf%reinit(stat)
    call check(stat == -1, 'reinit counts the locked buffers')
    call dev_memset(big)
    call dev_buf%release_buffer(big)
    call dev_buf%reinit(stat)
    call ferry_pool_get(device, FERRY_MEM_DEVICE, FERRY_POOL_CACHED, value)
    call check(stat == 0 .and. value == 0, 'reinit frees the rest')

    call pin_buf%lock_buffer(flags, 10_int64, stat)
    flags = .true.
    call dev_buf%release_buffer(flags, stat)
    call check(stat == FERRY_ERR_ARGUMENT .and. associated(flags), 'a buffer of the other object')
    part => flags(2:)
    call pin_buf%release_buffer(part, stat)
    call check(stat == FERRY_ERR_ARGUMENT, 'the end of a buffer')
    part => flags(:2)
    call pin_buf%release_buffer(part, stat)
    call refused(FERRY_ERR_ARGUMENT, 'is a section')
    call pin_buf%release_buffer(flags, stat)
    call check(stat == 0, 'refusals leave it locked')
    call pin_buf%lock_buffer(flags, 0, stat)
    call check(stat == 0 .and. size(flags) == 0, 'an empty buffer')
    call pin_buf%release_buffer(flags, stat)
    call pin_buf%lock_buffer(flags, [2, 2], stat)
    call refused(FERRY_ERR_ARGUMENT, 'has rank 1')
    call pin_buf%reinit(stat)
    call check(stat == 0 .and. .not. associated(flags), 'a refused lock holds nothing')
  end subroutine

  subroutine own_objects()
    use tb_dev
    use tb_pin
    type(tb_dev_t) :: on_device
    type(tb_pin_t) :: pinned
    complex(dp), pointer :: first(:, :), second(:, :)
    real, allocatable :: plain(:)
    integer(int64) :: value, allocations

    nullify (first)
    call on_device%init(stat, verbose=.false.)
    call check(stat == 0, 'init')
    call check(.not. devxlib_allocated(first), 'a null pointer')
    call on_device%prepare_buffer(first, [300, 70], stat)
    allocations = counter(FERRY_COUNT_ALLOCATIONS)
    call dev_buf%lock_buffer(first, [300, 70], stat)
    call check(counter(FERRY_COUNT_ALLOCATIONS) == allocations, 'a prepared buffer is used')
    call check(devxlib_allocated(first), 'a buffer is allocated')
    call on_device%lock_buffer(second, [1, 1], stat)
    call dev_buf%reinit(stat)
    call check(stat == -2, 'objects of a type share a pool')
    call on_device%dealloc()
    call ferry_pool_get(device, FERRY_MEM_DEVICE, FERRY_POOL_IN_USE, value)
    call dev_buf%reinit(stat)
    call check(stat == 0 .and. value == 0, 'dealloc frees the locked ones')

    call on_device%prepare_buffer(first, [2**30, 2**30, 16], stat)
    call check(stat /= 0, 'extents whose product wraps round to 0')
    call on_device%prepare_buffer(first, [-1, -3], stat)
    call check(stat == FERRY_ERR_ARGUMENT, 'negative extents')
    call on_device%prepare_buffer(first, [2**30, 2**30, 16, 0], stat)
    call check(stat == 0, 'an empty buffer, however long its other extents')

    call pinned%prepare_buffer(first, 6, stat)
    call pinned%lock_buffer(first, [2, 3], stat)
    call ferry_pointer_get(first, FERRY_POINTER_KIND, value)
    call pin_buf%release_buffer(first, stat)
    call check(stat == 0 .and. value == FERRY_MEM_PINNED, 'an object for pinned memory')

    call check(.not. devxlib_allocated(plain), 'an unallocated array')
    allocate (plain(3))
    call check(.not. devxlib_allocated(plain), 'a host array')
    call devxlib_map(plain)
    call check(devxlib_allocated(plain), 'a mapped array')
    call devxlib_unmap(plain)
  end subroutine

  ! The values are small whole numbers or powers of 2, so each result is exact.
  subroutine arithmetic(mapped)
    logical, intent(in) :: mapped
    complex(dp), parameter :: u0(4) = [(1, 2), (3, -1), (0, 4), (-2, 5)], scal = (2, 1)
    real(dp), parameter :: r0(4) = [1, 2, 4, 8]
    integer, parameter :: map0(3) = [4, 1, 4]
    complex(dp) :: u(4), w(4), m(3, 4), wanted(4), matrix(3, 4)
    real(dp) :: r(4), real_matrix(3, 4)
    integer :: map(3), j

    u = u0
    r = r0
    map = map0
    w = 7
    m = (1, 1)
    real_matrix = 64
    if (mapped) then
      call devxlib_map(u)
      call devxlib_memcpy_h2d(u, u)
      call devxlib_map(r)
      call devxlib_memcpy_h2d(r, r)
      call devxlib_map(map)
      call devxlib_memcpy_h2d(map, map)
      call devxlib_map(w)
      call devxlib_memcpy_h2d(w, w)
      call devxlib_map(m)
      call devxlib_memcpy_h2d(m, m)
      call devxlib_map(real_matrix)
      call devxlib_memcpy_h2d(real_matrix, real_matrix)
    end if

    call dev_vec_upd_remap(3, w, u, map, scal)
    wanted = [scal*u0(map0), (7._dp, 0._dp)]
    call dev_vec_upd_v_remap_v(2, w, u, map, w)
    wanted(:2) = u0(map0(:2))*wanted(:2)
    call dev_vec_upd_v_remap_v(3, w, u, 'C', map, w, 'n', 2)
    wanted(:3) = 2*conjg(u0(map0))*wanted(:3)
    call dev_vec_upd_v_remap_v(1, w(4:), u, 'N', map(2:), u(3:), 'C', scal=scal)
    wanted(4) = scal*u0(1)*conjg(u0(3))
    call dev_mem_addscal(w, u, scal, [0, 1], -1)
    wanted(2:3) = wanted(2:3) + scal*u0(2:3)
    call dev_mem_addscal(w, u)
    wanted = wanted + u0
    call dev_mem_addscal(w, u, range1=[9, 8])
    call dev_vec_upd_remap(0, w, u, map)

    call dev_mat_upd_dMd(2, 3, m, u, 'N', u(2:), 'N', scal)
    call dev_mat_upd_dMd(3, 2, m, u, 'C', u, 'C')
    call dev_mat_upd_dMd(3, 4, real_matrix, r, 'R', r, 'R', 0.5)
    matrix = (1, 1)
    do j = 1, 3
      matrix(:2, j) = matrix(:2, j)*scal*u0(:2)*u0(j + 1)
      if (j <= 2) matrix(:, j) = matrix(:, j)*conjg(u0(:3)*u0(j))
    end do

    if (mapped) then
      call check(all(w == 7) .or. .not. has_copies, 'the arithmetic is on the device')
      call devxlib_unmap(u)
      call devxlib_unmap(r)
      call devxlib_unmap(map)
      call devxlib_memcpy_d2h(w, w)
      call devxlib_unmap(w)
      call devxlib_memcpy_d2h(m, m)
      call devxlib_unmap(m)
      call devxlib_memcpy_d2h(real_matrix, real_matrix)
      call devxlib_unmap(real_matrix)
    end if
    call check(all(w == wanted), 'the older calls on vectors')
    call check(all(m == matrix), 'a matrix is scaled')
    call check(all([(real_matrix(:, j) == 32/(r0(:3)*r0(j)), j=1, 4)]), 'a matrix is divided')
  end subroutine
end program
