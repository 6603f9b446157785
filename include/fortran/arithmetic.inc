! Arithmetic. A factor is any number, or a ferry_ratio. `flags` adds FERRY_CONJ_X and FERRY_CONJ_Y.

  !> y = alpha * x + y
  subroutine NAME(axpy)(alpha, x, y, flags, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: alpha(..), x(..)
    type(*), intent(inout) :: y(..)
    integer(c_int), intent(in), optional :: flags
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_axpy(alpha, x, y, flags, on, stream, stat)
#endif
  end subroutine

  !> y = alpha * x + beta * y
  subroutine NAME(axpby)(alpha, x, beta, y, flags, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: alpha(..), x(..), beta(..)
    type(*), intent(inout) :: y(..)
    integer(c_int), intent(in), optional :: flags
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_axpby(alpha, x, beta, y, flags, on, stream, stat)
#endif
  end subroutine

  !> ferry_axpy, and in the same pass result = sum(abs(y)**2) of the new y.
  subroutine NAME(axpy_sqnorm)(alpha, x, y, result, flags, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: alpha(..), x(..)
    type(*), intent(inout) :: y(..), result(..)
    integer(c_int), intent(in), optional :: flags
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_axpy_sqnorm(alpha, x, y, result, flags, on, stream, stat)
#endif
  end subroutine

  !> x = alpha * x
  subroutine NAME(scal)(alpha, x, flags, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: alpha(..)
    type(*), intent(inout) :: x(..)
    integer(c_int), intent(in), optional :: flags
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_scal(alpha, x, flags, on, stream, stat)
#endif
  end subroutine

  !> Exchanges x and y.
  subroutine NAME(swap)(x, y, flags, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(inout) :: x(..), y(..)
    integer(c_int), intent(in), optional :: flags
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_swap(x, y, flags, on, stream, stat)
#endif
  end subroutine

  !> dst = x * y. With complex `dst` and `x`, `y` may be real.
  subroutine NAME(multiply)(dst, x, y, flags, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: x(..), y(..)
    type(*), intent(inout) :: dst(..)
    integer(c_int), intent(in), optional :: flags
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_multiply(dst, x, y, flags, on, stream, stat)
#endif
  end subroutine

  !> dst = src, from single to double precision or back.
  subroutine NAME(convert)(dst, src, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: src(..)
    type(*), intent(inout) :: dst(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_convert(dst, src, on, stream, stat)
#endif
  end subroutine

  !> result = sum(x * y)
  subroutine NAME(dot)(x, y, result, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: x(..), y(..)
    type(*), intent(inout) :: result(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_dot(x, y, result, on, stream, stat)
#endif
  end subroutine

  !> result = sum(conjg(x) * y), as dot_product does.
  subroutine NAME(dotc)(x, y, result, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: x(..), y(..)
    type(*), intent(inout) :: result(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_dotc(x, y, result, on, stream, stat)
#endif
  end subroutine

  !> result = sum(x)
  subroutine NAME(sum)(x, result, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: x(..)
    type(*), intent(inout) :: result(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_sum(x, result, on, stream, stat)
#endif
  end subroutine

  !> result = sum(abs(x%re) + abs(x%im))
  subroutine NAME(asum)(x, result, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: x(..)
    type(*), intent(inout) :: result(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_asum(x, result, on, stream, stat)
#endif
  end subroutine

  !> result = the Euclidean norm of x
  subroutine NAME(nrm2)(x, result, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: x(..)
    type(*), intent(inout) :: result(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_nrm2(x, result, on, stream, stat)
#endif
  end subroutine

  !> The position, from 1, of the first largest abs(x%re) + abs(x%im); 0 if `x` is empty.
  subroutine NAME(iamax)(x, result, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: x(..)
    type(*), intent(inout) :: result(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_iamax(x, result, on, stream, stat)
#endif
  end subroutine

  !> dst(i) = alpha * src(index(i)) along `dim`, where `src` starts at `lbound`.
  subroutine NAME(gather)(dst, src, index, dim, lbound, alpha, flags, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(inout) :: dst(..)
    type(*), intent(in) :: src(..), index(..)
    integer(c_int), intent(in), optional :: dim, lbound, flags
    type(*), intent(in), optional :: alpha(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_gather(dst, src, index, dim, lbound, alpha, flags, on, stream, stat)
#endif
  end subroutine

  !> dst(index(i)) = alpha * src(i) along `dim`, where `dst` starts at `lbound`.
  subroutine NAME(scatter)(dst, src, index, dim, lbound, alpha, flags, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(inout) :: dst(..)
    type(*), intent(in) :: src(..), index(..)
    integer(c_int), intent(in), optional :: dim, lbound, flags
    type(*), intent(in), optional :: alpha(..)
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_scatter(dst, src, index, dim, lbound, alpha, flags, on, stream, stat)
#endif
  end subroutine
