! It knows nothing of Ferry.
program root_caller
  use devxlib
  use deviceXlib_m
  implicit none
  real :: x(2, 2), y(2, 2)

  x = reshape([1, 2, 3, 4], [2, 2])
  call devxlib_map(x)
  call devxlib_map(y)
  call devxlib_memcpy_h2d(x, x)
  call devxlib_xGEMM_gpu('N', 'N', 2, 2, 2, 1., x, 2, x, 2, 0., y, 2)
  call dev_mem_addscal(y, x)
  call devxlib_memcpy_d2h(y, y)
  if (any(y /= matmul(x, x) + x)) error stop 'wrong result'
  call devxlib_unmap(x)
  call devxlib_unmap(y)
end program
