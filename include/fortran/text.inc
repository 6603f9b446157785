! The procedures that take or give strings. Trailing blanks of an argument are dropped.

  ! Not a function: gfortran keeps the length of such a result in a variable that threads share.
  subroutine from_c(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    interface
      integer(c_size_t) function strlen(address) bind(C)
        import
        type(c_ptr), value :: address
      end function
    end interface
    call c_f_pointer(address, letters, [strlen(address)])
    allocate (character(size(letters)) :: text)
    text(:) = transfer(letters, text)
  end subroutine

  ! For the shim, when a call without `stat` fails.
  subroutine ferry_f_error_stop(message) bind(C)
    type(c_ptr), value :: message
    character(:), allocatable :: text
    call from_c(message, text)
    error stop text
  end subroutine

  !> This thread's last failure in a call of this module. Empty before the first.
  function ferry_last_error() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function ferry_f_last_error() bind(C)
        import
      end function
    end interface
    call from_c(ferry_f_last_error(), text)
  end function

  !> The name of a status, such as "FERRY_ERR_MEMORY".
  function ferry_status_name(status) result(text)
    integer(c_int), intent(in) :: status
    character(:), allocatable :: text
    interface
      type(c_ptr) function c_status_name(status) bind(C, name="ferry_status_name")
        import
        integer(c_int), value :: status
      end function
    end interface
    call from_c(c_status_name(status), text)
  end function

  !> The targets that the library was built for, such as "host" or "nvidia:sm_90".
  function ferry_build_targets() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function c_build_targets() bind(C, name="ferry_build_targets")
        import
      end function
    end interface
    call from_c(c_build_targets(), text)
  end function

  !> A few words for a device's kind, such as "NVIDIA GPU" or "host".
  function ferry_device_name(device) result(text)
    integer(c_int), intent(in) :: device
    character(:), allocatable :: text
    interface
      type(c_ptr) function c_device_name(device) bind(C, name="ferry_device_name")
        import
        integer(c_int), value :: device
      end function
    end interface
    call from_c(c_device_name(device), text)
  end function

  !> Names the stream's track in a trace.
  subroutine ferry_stream_set_name(stream, name, stat)
    type(ferry_stream), intent(in) :: stream
    character(*), intent(in) :: name
    integer(c_int), intent(out), optional :: stat
    interface
      subroutine ferry_f_stream_set_name(stream, name, stat) bind(C)
        import
        type(ferry_stream), intent(in) :: stream
        character(kind=c_char), intent(in) :: name(*)
        integer(c_int), intent(out), optional :: stat
      end subroutine
    end interface
    call ferry_f_stream_set_name(stream, trim(name)//c_null_char, stat)
  end subroutine

  !> Labels the block that an array is in, for ferry_memory_report.
  subroutine ferry_pointer_set_label(array, label, stat)
    type(*), intent(in) :: array(..)
    character(*), intent(in) :: label
    integer(c_int), intent(out), optional :: stat
    interface
      subroutine ferry_f_pointer_set_label(array, label, stat) bind(C)
        import
        type(*), intent(in) :: array(..)
        character(kind=c_char), intent(in) :: label(*)
        integer(c_int), intent(out), optional :: stat
      end subroutine
    end interface
    call ferry_f_pointer_set_label(array, trim(label)//c_null_char, stat)
  end subroutine

  !> The live allocations and their labels, a line for each.
  subroutine ferry_memory_report(text, stat)
    character(:), allocatable, intent(out) :: text
    integer(c_int), intent(out), optional :: stat
    integer(c_size_t) :: length
    interface
      ! `length` goes in as the capacity.
      subroutine ferry_f_memory_report(text, length, stat) bind(C)
        import
        character(kind=c_char), intent(out) :: text(*)
        integer(c_size_t), intent(inout) :: length
        integer(c_int), intent(out), optional :: stat
      end subroutine
    end interface
    text = ''
    length = 0
    do while (length >= len(text, c_size_t))
      text = repeat(' ', length + 1)
      length = len(text, c_size_t)
      call ferry_f_memory_report(text, length, stat)
    end do
    text = text(:length)
  end subroutine
