! The calls of calls.h, through the module and through the deviceXlib layer.
module bench_calls
  use, intrinsic :: iso_c_binding
  use ferry
  use devxlib
  use device_auxfunc_m
  implicit none

  integer, parameter :: n = 64, upload = 0, copy = 1, axpy = 2, dot = 3, formula = 4
  complex(c_double_complex) :: a = (2, 1)

  type, bind(C) :: calls
    type(c_ptr) :: host, x, y
    integer(c_int) :: device, which
    complex(c_double_complex) :: result
  end type

contains

  subroutine call_from_module(given, repeats) bind(C)
    type(calls), intent(inout) :: given
    integer(c_int64_t), value :: repeats
    complex(c_double_complex), pointer, contiguous :: host(:), x(:), y(:)
    integer(c_int64_t) :: i
    call c_f_pointer(given%host, host, [n])
    call c_f_pointer(given%x, x, [n])
    call c_f_pointer(given%y, y, [n])
    do i = 1, repeats
      select case (given%which)
      case (upload)
        call ferry_copy(y, host)
      case (copy)
        call ferry_copy(y, x)
      case (axpy)
        call ferry_axpy(a, x, y)
      case (dot)
        call ferry_dotc(x, y, given%result)
      case (formula)
        call ferry_eval('y += a*x', y, a, x)
      case default
        error stop 'no such call'
      end select
    end do
  end subroutine

  subroutine call_from_layer(given, repeats) bind(C)
    type(calls), intent(inout) :: given
    integer(c_int64_t), value :: repeats
    complex(c_double_complex), pointer, contiguous :: host(:), x(:), y(:)
    integer(c_int64_t) :: i
    call c_f_pointer(given%host, host, [n])
    call c_f_pointer(given%x, x, [n])
    call c_f_pointer(given%y, y, [n])
    do i = 1, repeats
      select case (given%which)
      case (upload)
        call devxlib_memcpy_h2d(y, host)
      case (copy)
        call devxlib_memcpy_d2d(y, x)
      case (axpy)
        call devxlib_xAXPY_gpu(n, a, x, 1, y, 1)
      case (dot)
        given%result = devxlib_xDOTC_gpu(n, x, 1, y, 1)
      case (formula)
        call dev_mem_addscal(y, x, a)
      case default
        error stop 'no such call'
      end select
    end do
  end subroutine
end module
