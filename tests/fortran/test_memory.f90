program test_memory
  use checks
  implicit none
  call start()
  call pointers_get_their_bounds()
  call pinned_and_unified_are_host_arrays()
  call empty_arrays_are_associated()
  call components_are_whole_pointers()
  call contiguous_pointers_are_not_copied()
  call bad_allocations_leave_null()
  call strangers_are_not_freed()
  call more_than_2_to_31_elements()
  call pools_reuse_in_stream_order()
  call the_report_has_labels()
  call finish()

contains

  subroutine pointers_get_their_bounds()
    type :: fields
      complex(dp), pointer, contiguous :: psi(:, :, :)
    end type
    type(fields) :: f
    integer(int8), pointer :: eight(:, :, :, :, :, :, :, :)
    real(sp), pointer :: x(:)
    integer(int64) :: value
    integer :: table(2, 3)

    table = reshape([4, -3, 5, 0, 6, 7], [2, 3])
    call ferry_alloc(f%psi, table(1, :), device, lbound=table(2, :))
    call check(all(lbound(f%psi) == [-3, 0, 7] .and. ubound(f%psi) == [0, 4, 12]), 'bounds')
    call ferry_pointer_get(f%psi, FERRY_POINTER_BYTES, value)
    call check(value == 4*5*6*16, 'bytes')
    call ferry_pointer_get(f%psi(-2:, 1:, 8), FERRY_POINTER_OFFSET, value)
    call check(value == (1 + 4 + 20)*16, 'offset of a section')
    call ferry_pointer_get(f%psi, FERRY_POINTER_KIND, value)
    call check(value == FERRY_MEM_DEVICE, 'device memory is the default')
    call ferry_free(f%psi)
    call check(.not. associated(f%psi), 'a freed pointer is null')
    call ferry_free(f%psi, stat)
    call check(stat == FERRY_OK, 'freeing null')

    call ferry_alloc(x, 5_int64, device, lbound=2_int64**40)
    call check(lbound(x, 1, int64) == 2_int64**40 .and. size(x) == 5, '64-bit bounds')
    call ferry_free(x)
    call ferry_alloc(eight, [2, 1, 2, 1, 2, 1, 2, 3], device)
    call check(all(lbound(eight) == 1) .and. size(eight) == 48, 'rank 8')
    call ferry_free(eight)
  end subroutine

  subroutine pinned_and_unified_are_host_arrays()
    integer, pointer :: pinned(:, :), unified(:, :)
    integer :: i
    call ferry_alloc(pinned, [3, 2], device, FERRY_MEM_PINNED, [-1, 0])
    call ferry_alloc(unified, [3, 2], device, FERRY_MEM_UNIFIED)
    pinned = reshape([(i, i=1, 6)], [3, 2])
    call ferry_copy(unified, pinned)
    call ferry_fill(unified(2, :), 0)
    call check(pinned(0, 1) == 5 .and. all([unified] == [1, 0, 3, 4, 0, 6]), 'host access')
    call ferry_free(pinned)
    call ferry_free(unified)
  end subroutine

  ! Library intrinsics read the rank and type from the pointer itself.
  subroutine components_are_whole_pointers()
    type :: holder
      real(dp), pointer :: a(:, :)
    end type
    integer(int64) :: rubbish(64)
    type(holder) :: h
    integer :: fill
    do fill = 0, 1
      rubbish = fill*int(z'5555555555555555', int64)
      h = transfer(rubbish, h)
      call ferry_alloc(h%a, [2, 3], device, FERRY_MEM_PINNED)
      h%a = reshape([1, 2, 3, 4, 5, 6], [2, 3])
      call check(all(pack(h%a, h%a > 4) == [5, 6]), 'PACK of a component')
      call check(all([cshift(h%a, 1)] == [2, 1, 4, 3, 6, 5]), 'CSHIFT of a component')
      call ferry_free(h%a)
    end do
  end subroutine

  subroutine empty_arrays_are_associated()
    real(dp), pointer :: a(:, :)
    call ferry_alloc(a, [3, 0], device, lbound=[-3, -3])
    call check(associated(a) .and. all(shape(a) == [3, 0]), 'empty array')
    call ferry_fill(a, 1)
    call ferry_free(a)
  end subroutine

  subroutine contiguous_pointers_are_not_copied()
    real(dp), pointer, contiguous :: x(:, :)
    real(dp) :: total
    call ferry_alloc(x, [4, 3], device)
    call fill_contiguous(x, 1)
    call fill_contiguous(x(:, 2:3), 2)
    call ferry_sum(x, total)
    call check(total == 20, 'a device array as a contiguous dummy')
    call ferry_free(x)
  end subroutine

  subroutine fill_contiguous(x, value)
    real(dp), contiguous, intent(inout) :: x(:, :)
    integer, intent(in) :: value
    integer(int64) :: kind
    call ferry_pointer_get(x, FERRY_POINTER_KIND, kind)
    call check(kind == FERRY_MEM_DEVICE, 'the dummy is the array itself')
    call ferry_fill(x, value)
  end subroutine

  subroutine bad_allocations_leave_null()
    real(dp), target :: other(1, 1)
    real(dp), pointer :: a(:, :)
    a => other
    call ferry_alloc(a, [2, 3, 4], device, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_alloc: the size of extent is 3, but the array has rank 2')
    call check(.not. associated(a), 'null after a failure')
    call ferry_alloc(a, [2, 3], device, lbound=0, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'the size of lbound is 1')
    call ferry_alloc(a, [2., 3.], device, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'must be a list of integers')
    call ferry_alloc(a, [2, -3], device, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'extent(2) is -3')
    call ferry_alloc(a, [huge(0), huge(0)], device, stat=stat)
    call refused(FERRY_ERR_MEMORY, 'overflows')
    call ferry_alloc(a, [2, 2], device, lbound=[1_int64, huge(0_int64)], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'lbound(2)')
    call ferry_alloc(a, [2**28, 2**28], device, stat=stat)
    call refused(FERRY_ERR_MEMORY, 'ferry_alloc')
    call ferry_alloc(a, [2, 2], 99, stat=stat)
    call refused(FERRY_ERR_DEVICE, '99')
    call check(.not. associated(a), 'null after a failure of the library')
  end subroutine

  subroutine strangers_are_not_freed()
    real(sp), pointer :: own(:), whole(:), part(:)
    allocate (own(4))
    call ferry_free(own, stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_free')
    call check(associated(own), 'a refused pointer is kept')
    deallocate (own)
    call ferry_alloc(whole, 4, device)
    part => whole(2:)
    call ferry_free(part, stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_free')
    part => whole(1:2)
    call ferry_free(part, stat)
    call refused(FERRY_ERR_ARGUMENT, 'array is a section')
    call ferry_free(whole)
  end subroutine

  ! Only a few of its pages are touched.
  subroutine more_than_2_to_31_elements()
    integer(int64), parameter :: pitch = 2_int64**32 + 16
    integer(int8), pointer :: wide(:, :)
    integer(int8) :: rows(8, 2), back(8, 2)
    integer :: i
    call ferry_alloc(wide, [pitch, 2_int64], device, stat=stat)
    if (stat == FERRY_ERR_MEMORY) then
      print '(a)', 'skipped: no room for 8 GiB'
      return
    end if
    rows = reshape([(int(i, int8), i=1, 16)], [8, 2])
    call ferry_copy(wide(pitch - 7:, :), rows)
    call ferry_copy(back(:, 1), wide(pitch - 7:, 1))
    call ferry_copy(back(:, 2), wide(pitch - 7:, 2))
    call check(all(back == rows), 'a pitch over 32 bits')
    call ferry_free(wide)
  end subroutine

  subroutine pools_reuse_in_stream_order()
    type(ferry_stream) :: busy, other
    integer, pointer :: a(:), b(:), kept(:)
    integer(c_intptr_t) :: first
    integer(int64) :: value
    call ferry_stream_create(busy, device, FERRY_STREAM_SHARED)
    call ferry_stream_create(other, device, FERRY_STREAM_SHARED)
    call ferry_alloc(kept, 1000, device, FERRY_MEM_PINNED)

    call close_gate(busy)
    call ferry_pool_alloc(a, 1000, device, lbound=0, stream=busy)
    call check(ubound(a, 1) == 999, 'bounds from a pool')
    first = transfer(c_loc(a), first)
    call ferry_fill(a, 1, stream=busy)
    call ferry_copy(kept, a, stream=busy)
    call ferry_pool_free(a, busy)
    call check(.not. associated(a), 'null after ferry_pool_free')
    call ferry_pool_alloc(b, 1000, device, stream=other)
    call check(first /= transfer(c_loc(b), first), 'another stream gets another block')
    call ferry_fill(b, 2, stream=other)
    call ferry_pool_alloc(a, 1000, device, stream=busy)
    call check(first == transfer(c_loc(a), first), 'the same stream reuses the block')
    call open_gate()
    call ferry_stream_destroy(busy)
    call ferry_stream_destroy(other)
    call check(all(kept == 1), 'reuse in flight')

    call ferry_pool_set_limit(device, FERRY_MEM_DEVICE, 100, stat)
    call refused(FERRY_ERR_BUSY, 'ferry_pool_set_limit')
    call ferry_pool_free(a, FERRY_NOW)
    call ferry_free(b)
    call ferry_pool_trim(device, FERRY_MEM_DEVICE, 0)
    call ferry_pool_get(device, FERRY_MEM_DEVICE, FERRY_POOL_CACHED, value)
    call check(value == 0, 'trim')
    call ferry_pool_set_limit(device, FERRY_MEM_DEVICE, 1024)
    call ferry_pool_alloc(a, 1000, device, stat=stat)
    call refused(FERRY_ERR_MEMORY, 'ferry_pool_alloc')
    call ferry_pool_set_limit(device, FERRY_MEM_DEVICE, -1, stat)
    call refused(FERRY_ERR_ARGUMENT, 'bytes is -1')
    call ferry_pool_set_limit(device, FERRY_MEM_DEVICE, huge(0_int64))
    call ferry_pool_get(device, FERRY_MEM_DEVICE, FERRY_POOL_LIMIT, value)
    call check(value == huge(0_int64), 'no limit')
    call ferry_free(kept)
  end subroutine

  subroutine the_report_has_labels()
    character(:), allocatable :: report
    real(sp), pointer :: x(:)
    call ferry_alloc(x, 10, device)
    call ferry_pointer_set_label(x, 'wave function   ')
    call ferry_memory_report(report)
    call check(index(report, 'wave function') > 0 .and. index(report, c_null_char) == 0, report)
    call ferry_free(x)
    call ferry_memory_report(report)
    call check(index(report, 'wave function') == 0, report)
  end subroutine
end program
