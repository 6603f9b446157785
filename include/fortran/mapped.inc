! Calls on any section of a mapped or allocated array.

  !> Copies any section of a mapped array FERRY_TO_DEVICE or FERRY_TO_HOST.
  subroutine NAME(update)(array, device, direction, stream, stat) BINDING
    HOST_NAMES
    type(*) :: array(..)
    integer(c_int), intent(in) :: device, direction
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_update(array, device, direction, stream, stat)
#endif
  end subroutine

  !> Whether the whole of an array or section lies in one mapping.
  logical(c_bool) function NAME(is_mapped)(array, device, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: array(..)
    integer(c_int), intent(in) :: device
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    ferry_is_mapped = ferry_f_is_mapped(array, device, stat)
#endif
  end function

  !> Gives the device address of a mapped array's first element, for another library.
  subroutine NAME(mapped_address)(array, device, address, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: array(..)
    integer(c_int), intent(in) :: device
    type(c_ptr), intent(out) :: address
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_mapped_address(array, device, address, stat)
#endif
  end subroutine

  !> Reads the property that a FERRY_POINTER_ key names, of the block that an array is in.
  subroutine NAME(pointer_get)(array, key, value, stat) BINDING
    HOST_NAMES
    type(*), intent(in) :: array(..)
    integer(c_int), intent(in) :: key
    integer(c_int64_t), intent(out) :: value
    integer(c_int), intent(out), optional :: stat
#if FORWARD
    call ferry_f_pointer_get(array, key, value, stat)
#endif
  end subroutine
