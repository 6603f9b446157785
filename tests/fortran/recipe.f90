! Runs the module `vendor` of docs/interop.md, with stand-ins that work on the addresses they get.
module stand_ins
  use, intrinsic :: iso_c_binding
  use ferry
  implicit none
  integer, parameter :: dp = c_double, rows = 5, bands = 3, the_plan = 7
  integer :: device, syncs = 0
contains
  integer(c_int) function product_of(handle, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, &
                                     ldc) bind(C, name='cublasZgemm_v2')
    type(c_ptr), value :: handle, a, b, c
    integer(c_int), value :: op_a, op_b, m, n, k, lda, ldb, ldc
    complex(dp), intent(in) :: alpha, beta
    complex(dp), pointer :: left(:, :), right(:, :), out(:, :)
    integer :: j
    call c_f_pointer(a, left, [lda, m])
    call c_f_pointer(b, right, [ldb, n])
    call c_f_pointer(c, out, [ldc, n])
    do j = 1, n
      call ferry_gemv('C', alpha, left(:k, :), right(:k, j), beta, out(:m, j), on=ferry_foreign(device))
    end do
    product_of = merge(0, 1, c_associated(handle) .and. op_a == 2 .and. op_b == 0)
  end function

  integer(c_int) function conjugate(plan, in, out, sign) bind(C, name='cufftExecZ2Z')
    integer(c_int), value :: plan, sign
    type(c_ptr), value :: in, out
    complex(dp), pointer :: from(:), to(:)
    call c_f_pointer(in, from, [rows*bands])
    call c_f_pointer(out, to, [rows*bands])
    call ferry_conj(to, from)
    conjugate = merge(0, 1, plan == the_plan .and. sign == -1)
  end function

  integer(c_int) function count_sync() bind(C, name='cudaDeviceSynchronize')
    syncs = syncs + 1
    count_sync = 0
  end function
end module

program recipe
  use stand_ins
  use vendor, only: overlap_then_transform
  implicit none
  complex(dp), pointer, contiguous :: psi(:, :)
  complex(dp) :: model(rows, bands), back(rows, bands), overlap(bands, bands)
  integer, target :: handle
  integer :: i

  device = ferry_default_device()
  model = reshape([(cmplx(i, 2 - i, dp), i=1, size(model))], shape(model))
  overlap = 0
  call ferry_alloc(psi, shape(model), device)
  call ferry_copy(psi, model)
  call ferry_map(overlap, device, FERRY_TO_DEVICE)
  call overlap_then_transform(psi, overlap, device, c_loc(handle), the_plan)
  call ferry_unmap(overlap, device, FERRY_TO_HOST)
  call ferry_copy(back, psi)
  call ferry_free(psi)
  if (any(overlap /= matmul(conjg(transpose(model)), model))) error stop 'wrong product'
  if (any(back /= conjg(model)) .or. syncs /= 1) error stop 'wrong transform'
end program
