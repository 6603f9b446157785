#include <device_macros.h>
! The dev_ calls, from their module and from the includes, and the buffers.
program test_older
  use checks
  use devxlib
  use device_memcpy_m
  use device_fbuff_m
  implicit none

  call start()
  call sides()
  call includes()
  call streams()
  call buffers()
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
    call check(stat == FERRY_ERR_BUSY, 'reinit tells of a locked buffer')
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
end program
