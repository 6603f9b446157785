! Moving data. `rangeN` is the first and last index on dimension N, whose first index is `lboundN`.

  !> dst = src, wherever the two are.
  subroutine NAME(copy)(dst, src, range1, lbound1, range2, lbound2, range3, lbound3, range4, &
      lbound4, dst_on, src_on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(inout) :: dst(..)
    type(*), intent(in) :: src(..)
    integer(c_int), intent(in), optional :: range1(2), range2(2), range3(2), range4(2)
    integer(c_int), intent(in), optional :: lbound1, lbound2, lbound3, lbound4
    type(ferry_place), intent(in), optional :: dst_on, src_on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_copy(dst, src, range1, lbound1, range2, lbound2, range3, lbound3, range4, &
        lbound4, dst_on, src_on, stream, stat)
#endif
  end subroutine

  !> dst = conjg(src), or in place without `src`. For other types it is a plain copy.
  subroutine NAME(conj)(dst, src, range1, lbound1, range2, lbound2, range3, lbound3, range4, &
      lbound4, dst_on, src_on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(inout) :: dst(..)
    type(*), intent(in), optional :: src(..)
    integer(c_int), intent(in), optional :: range1(2), range2(2), range3(2), range4(2)
    integer(c_int), intent(in), optional :: lbound1, lbound2, lbound3, lbound4
    type(ferry_place), intent(in), optional :: dst_on, src_on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_conj(dst, src, range1, lbound1, range2, lbound2, range3, lbound3, range4, &
        lbound4, dst_on, src_on, stream, stat)
#endif
  end subroutine

  !> A copy in which dimension i of `dst` is dimension dims(i) of `src`.
  subroutine NAME(permute)(dst, src, dims, dst_on, src_on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(inout) :: dst(..)
    type(*), intent(in) :: src(..), dims(..)
    type(ferry_place), intent(in), optional :: dst_on, src_on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_permute(dst, src, dims, dst_on, src_on, stream, stat)
#endif
  end subroutine

  !> dst = value, a scalar of any numeric type that `dst` can hold.
  subroutine NAME(fill)(dst, value, range1, lbound1, range2, lbound2, range3, lbound3, range4, &
      lbound4, on, stream, stat) BINDING
    HOST_NAMES
    type(*), intent(inout) :: dst(..)
    type(*), intent(in) :: value(..)
    integer(c_int), intent(in), optional :: range1(2), range2(2), range3(2), range4(2)
    integer(c_int), intent(in), optional :: lbound1, lbound2, lbound3, lbound4
    type(ferry_place), intent(in), optional :: on
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_fill(dst, value, range1, lbound1, range2, lbound2, range3, lbound3, range4, &
        lbound4, on, stream, stat)
#endif
  end subroutine
