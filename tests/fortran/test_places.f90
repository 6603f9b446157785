! Mapped and foreign arrays, and which side a call takes each array to be on.
program test_places
  use checks
  implicit none
  call start()
  call mapped_arrays()
  call results_of_intrinsics_can_be_mapped()
  call foreign_arrays()
  call unified_arrays_serve_either_side()
  if (has_copies) then
    call the_two_copies_are_apart()
    call mapped_factors()
    call strangers_and_parts()
    call sides_must_agree()
  end if
  call finish()

contains

  subroutine mapped_arrays()
    real(dp) :: x(-1:2, 3), y(4, 3), wanted(4, 3), total
    integer :: i
    x = reshape([(i, i=1, 12)], shape(x))
    y = 1
    wanted = y
    call ferry_map(x, device, FERRY_TO_DEVICE)
    call ferry_map(y, device, FERRY_TO_DEVICE)
    call check(logical(ferry_is_mapped(x(::2, 3:1:-1), device)), 'a section of a mapped array')
    call ferry_axpy(2, x(0, :), y(4, 3:1:-1), on=ferry_mapped(device))
    wanted(4, 3:1:-1) = 1 + 2*x(0, :)
    call ferry_copy(y(1, :), x(2, :), dst_on=ferry_mapped(device), src_on=FERRY_ON_HOST)
    wanted(1, :) = x(2, :)
    call ferry_sum(y, total, on=ferry_mapped(device))
    call ferry_unmap(x, device, FERRY_NO_COPY)
    call ferry_unmap(y, device, FERRY_TO_HOST)
    call check(all(y == wanted) .and. total == sum(wanted), 'work on mapped arrays')

    call ferry_map(y(::2, :), device, FERRY_TO_DEVICE, stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_map: array is not contiguous')
    call ferry_map(y(4:1:-1, 1), device, FERRY_TO_DEVICE, stat)
    call refused(FERRY_ERR_ARGUMENT, 'not contiguous')
    call ferry_map(y(:, 1:0), device, FERRY_TO_DEVICE)
    call ferry_unmap(y(:, 1:0), device, FERRY_TO_HOST)
  end subroutine

  ! gfortran 12 leaves their descriptors incomplete.
  subroutine results_of_intrinsics_can_be_mapped()
    integer, allocatable, save :: odd(:), square(:, :)
    integer :: numbers(4), i
    numbers = [(between(0, 9)*2 + i, i=1, 4)]
    odd = pack(numbers, mod(numbers, 2) == 1)
    square = reshape(numbers, [2, 2])
    call ferry_map(odd, device, FERRY_TO_DEVICE)
    call ferry_map(square, device, FERRY_TO_DEVICE)
    call ferry_copy(square(2, :), odd, dst_on=ferry_mapped(device), src_on=ferry_mapped(device))
    call ferry_unmap(odd, device, FERRY_NO_COPY)
    call ferry_unmap(square, device, FERRY_TO_HOST)
    call check(all([square] == numbers([1, 1, 3, 3])), 'arrays from PACK and RESHAPE')
  end subroutine

  ! The device copy of a mapped array stands in for another library's memory.
  subroutine foreign_arrays()
    integer, target :: host(4)
    integer, pointer :: foreign(:), own(:)
    type(c_ptr) :: address
    integer :: back(4)
    host = 0
    call ferry_map(host, device, FERRY_TO_DEVICE)
    call ferry_mapped_address(host, device, address)
    call c_f_pointer(address, foreign, [4])
    call ferry_alloc(own, 4, device)
    call ferry_fill(foreign(2::2), 5, on=ferry_foreign(device))
    call ferry_copy(own, foreign(4:1:-1), src_on=ferry_foreign(device))
    call ferry_copy(back, own, src_on=ferry_foreign(device))
    call ferry_unmap(host, device, FERRY_TO_HOST)
    call check(all(host == [0, 5, 0, 5]) .and. all(back == [5, 0, 5, 0]), 'a foreign array')
    call ferry_map(own, device, FERRY_TO_DEVICE, stat)
    call refused(FERRY_ERR_ARGUMENT, 'array is in device memory')
    call ferry_free(own)
  end subroutine

  subroutine unified_arrays_serve_either_side()
    real(sp), pointer :: unified(:), on_device(:)
    real(sp) :: host(2)
    call ferry_alloc(unified, 2, device, FERRY_MEM_UNIFIED)
    call ferry_alloc(on_device, 2, device)
    unified = [1, 2]
    host = 10
    call ferry_fill(on_device, 100)
    call ferry_axpy(1, unified, host)
    call ferry_axpy(1, on_device, unified)
    call check(all(host == [11, 12]) .and. all(unified == [101, 102]), 'unified with either side')
    call ferry_free(unified)
    call ferry_free(on_device)
  end subroutine

  subroutine the_two_copies_are_apart()
    integer :: a(3, 3), wanted(3, 3)
    real :: totals(2)
    integer, pointer :: pinned(:)
    a = 1
    call ferry_map(a, device, FERRY_TO_DEVICE)
    call ferry_fill(a, 2, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is mapped to device 0; say which copy is meant')
    call ferry_fill(a, 2, on=ferry_mapped(device))
    call check(all(a == 1), 'the host copy is left alone')
    call ferry_fill(a, 3, on=FERRY_ON_HOST)
    call ferry_update(a(2, :), device, FERRY_TO_HOST)
    wanted = 3
    wanted(2, :) = 2
    call check(all(a == wanted), 'a row comes back')
    call ferry_update(a(3:1:-2, 1), device, FERRY_TO_DEVICE)
    call ferry_unmap(a, device, FERRY_TO_HOST)
    wanted(:, 2:) = 2
    call check(all(a == wanted), 'a reversed section goes up')
    call ferry_fill(a, 4)
    call check(all(a == 4), 'an unmapped array is a host array again')

    totals = 0
    call ferry_map(totals, device, FERRY_TO_DEVICE)
    call ferry_sum([1.0, 2.0], totals(1), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'is mapped, so it has two copies')
    call ferry_unmap(totals, device, FERRY_TO_HOST)

    call ferry_alloc(pinned, 2, device, FERRY_MEM_PINNED)
    pinned = 1
    call ferry_map(pinned, device, FERRY_NO_COPY)
    call ferry_fill(pinned, 2, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is mapped')
    call ferry_fill(pinned, 2, on=ferry_mapped(device))
    call check(all(pinned == 1), 'a pinned array has a copy too')
    call ferry_unmap(pinned, device, FERRY_TO_HOST)
    call check(all(pinned == 2), 'and it comes back')
    call ferry_free(pinned)
  end subroutine

  subroutine mapped_factors()
    real(dp) :: x(2), d(1)
    x = [1, 2]
    d = 2
    call ferry_map(x, device, FERRY_TO_DEVICE)
    call ferry_map(d, device, FERRY_TO_DEVICE)
    call ferry_scal(d(1), x, on=ferry_mapped(device))
    call ferry_sum(x, d(1), on=ferry_mapped(device))
    call ferry_scal(d(1), x, on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha is mapped, and its copy on device 0 differs')
    call ferry_fill(x, d(1), on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'value is mapped')
    call ferry_scal((d(1)), x, on=ferry_mapped(device))
    call ferry_scal(ferry_ratio(d(1)), x, on=ferry_mapped(device))
    call ferry_unmap(d, device, FERRY_NO_COPY)
    call ferry_unmap(x, device, FERRY_TO_HOST)
    call check(all(x == [24, 48]), 'each copy of a mapped factor')
  end subroutine

  subroutine strangers_and_parts()
    integer :: a(1000)
    a = 0
    call ferry_unmap(a, device, FERRY_NO_COPY, stat)
    call refused(FERRY_ERR_NOT_MAPPED, 'ferry_unmap')
    call ferry_update(a, device, FERRY_TO_HOST, stat=stat)
    call refused(FERRY_ERR_NOT_MAPPED, 'ferry_update')
    call ferry_fill(a, 1, on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_NOT_MAPPED, 'ferry_fill: dst is not mapped to device 0')
    call ferry_fill(a, 1, on=ferry_mapped(99), stat=stat)
    call refused(FERRY_ERR_DEVICE, '99')

    call ferry_map(a(999), device, FERRY_TO_DEVICE)
    call check(.not. logical(ferry_is_mapped(a, device)), 'a partly mapped array')
    call ferry_fill(a(999:), 1, on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_NOT_MAPPED, 'dst is only partly mapped')
    call ferry_fill(a, 1, range1=[999, 999], on=ferry_mapped(device))
    call ferry_unmap(a(999), device, FERRY_TO_HOST)
    call check(a(999) == 1 .and. sum(a) == 1, 'only the box need be mapped')
  end subroutine

  subroutine sides_must_agree()
    real(sp), pointer :: x(:), pinned(:), far(:)
    real(sp) :: host(2)
    integer :: count
    host = 1
    call ferry_alloc(x, 2, device)
    call ferry_alloc(pinned, 2, device, FERRY_MEM_PINNED)
    call ferry_axpy(1, x, host, stat=stat)
    call refused(FERRY_ERR_DEVICE, 'ferry_axpy: x is on device 0, but y is on the host')
    call ferry_axpy(1, pinned, x, stat=stat)
    call refused(FERRY_ERR_DEVICE, 'x is on the host, but y is on device 0')
    call ferry_fill(x, 1, on=FERRY_ON_HOST, stat=stat)
    call refused(FERRY_ERR_DEVICE, 'dst was allocated on device 0, but its place says the host')
    call ferry_fill(pinned, 1, on=ferry_foreign(device), stat=stat)
    call refused(FERRY_ERR_DEVICE, 'dst was allocated on the host')

    call ferry_device_count(count)
    if (count > 1) then
      call ferry_alloc(far, 2, 1)
      call ferry_copy(x, [3., 4.])
      call ferry_copy(far(2:1:-1), x)
      call ferry_copy(host, far)
      call check(all(host == [4, 3]), 'between devices')
      call ferry_axpy(1, x, far, stat=stat)
      call refused(FERRY_ERR_DEVICE, 'x is on device 0, but y is on device 1')
      call ferry_free(far)
    end if
    call ferry_free(x)
    call ferry_free(pinned)
  end subroutine
end program
