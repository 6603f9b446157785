! Devices, streams and events. The C headers describe the calls of the same names.

  public :: ferry_callback, ferry_version, ferry_default_device, ferry_device_count
  public :: ferry_device_for_rank, ferry_device_get, ferry_counter_get, ferry_device_sync
  public :: ferry_device_reset, ferry_stream_create, ferry_stream_default, ferry_stream_sync
  public :: ferry_stream_query, ferry_stream_destroy, ferry_stream_get, ferry_stream_call
  public :: ferry_stream_wait, ferry_event_create, ferry_event_destroy, ferry_event_record
  public :: ferry_event_query, ferry_event_sync, ferry_event_elapsed

  abstract interface
    !> The user's work on a stream. It returns 0, or any other value to fail the stream.
    integer(c_int) function ferry_callback(args) bind(C)
      import
      type(c_ptr), value :: args
    end function
  end interface

  interface
    !> The version of the library, as 10000 * major + 100 * minor + patch.
    integer(c_int) function ferry_version() bind(C)
      import
    end function

    !> OpenMP's default device, or FERRY_HOST if there is no device.
    integer(c_int) function ferry_default_device() bind(C)
      import
    end function

    !> Counts the devices, which do not include the host.
    subroutine ferry_device_count(count, stat) bind(C, name="ferry_f_device_count")
      import
      integer(c_int), intent(out) :: count
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Picks this MPI rank's device.
    subroutine ferry_device_for_rank(device, stat) bind(C, name="ferry_f_device_for_rank")
      import
      integer(c_int), intent(out) :: device
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Reads the property that a FERRY_DEVICE_ key names.
    subroutine ferry_device_get(device, key, value, stat) bind(C, name="ferry_f_device_get")
      import
      integer(c_int), intent(in) :: device, key
      integer(c_int64_t), intent(out) :: value
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Reads the counter that a FERRY_COUNT_ key names.
    subroutine ferry_counter_get(device, key, value, stat) bind(C, name="ferry_f_counter_get")
      import
      integer(c_int), intent(in) :: device, key
      integer(c_int64_t), intent(out) :: value
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Waits for the device's shared streams, and for the caller's task streams on it.
    subroutine ferry_device_sync(device, stat) bind(C, name="ferry_f_device_sync")
      import
      integer(c_int), intent(in) :: device
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Releases Ferry's streams and memory on the device. Pointers to it become undefined.
    subroutine ferry_device_reset(device, stat) bind(C, name="ferry_f_device_reset")
      import
      integer(c_int), intent(in) :: device
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> `flags` is FERRY_STREAM_TASKS or FERRY_STREAM_SHARED, plus any options.
    subroutine ferry_stream_create(stream, device, flags, stat) &
        bind(C, name="ferry_f_stream_create")
      import
      type(ferry_stream), intent(out) :: stream
      integer(c_int), intent(in) :: device, flags
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Gives the device's default stream, which is never destroyed.
    subroutine ferry_stream_default(stream, device, stat) bind(C, name="ferry_f_stream_default")
      import
      type(ferry_stream), intent(out) :: stream
      integer(c_int), intent(in) :: device
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Waits for the work queued so far, and reports the stream's first failure.
    subroutine ferry_stream_sync(stream, stat) bind(C, name="ferry_f_stream_sync")
      import
      type(ferry_stream), intent(in) :: stream
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Whether all work queued so far has finished.
    logical(c_bool) function ferry_stream_query(stream, stat) bind(C, name="ferry_f_stream_query")
      import
      type(ferry_stream), intent(in) :: stream
      integer(c_int), intent(out), optional :: stat
    end function

    !> Syncs the stream, destroys it and sets it to FERRY_NOW.
    subroutine ferry_stream_destroy(stream, stat) bind(C, name="ferry_f_stream_destroy")
      import
      type(ferry_stream), intent(inout) :: stream
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Reads the property that a FERRY_STREAM_ key names.
    subroutine ferry_stream_get(stream, key, value, stat) bind(C, name="ferry_f_stream_get")
      import
      type(ferry_stream), intent(in) :: stream
      integer(c_int), intent(in) :: key
      integer(c_int64_t), intent(out) :: value
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Runs `callback` in stream order: on a copy of the `bytes` at `args`, or on `args` itself.
    subroutine ferry_stream_call(callback, args, bytes, stream, stat) &
        bind(C, name="ferry_f_stream_call")
      import
      procedure(ferry_callback) :: callback
      type(c_ptr), intent(in), optional :: args
      integer(c_size_t), intent(in), optional :: bytes
      type(ferry_stream), intent(in), optional :: stream
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Holds back the stream's later work until the marked work has finished.
    subroutine ferry_stream_wait(stream, event, stat) bind(C, name="ferry_f_stream_wait")
      import
      type(ferry_stream), intent(in) :: stream
      type(ferry_event), intent(in) :: event
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Creates an event.
    subroutine ferry_event_create(event, stat) bind(C, name="ferry_f_event_create")
      import
      type(ferry_event), intent(out) :: event
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Destroys an event without waiting.
    subroutine ferry_event_destroy(event, stat) bind(C, name="ferry_f_event_destroy")
      import
      type(ferry_event), intent(inout) :: event
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Marks the work queued so far on the stream.
    subroutine ferry_event_record(event, stream, stat) bind(C, name="ferry_f_event_record")
      import
      type(ferry_event), intent(in) :: event
      type(ferry_stream), intent(in) :: stream
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Whether the marked work has finished.
    logical(c_bool) function ferry_event_query(event, stat) bind(C, name="ferry_f_event_query")
      import
      type(ferry_event), intent(in) :: event
      integer(c_int), intent(out), optional :: stat
    end function

    !> Waits on the host for the marked work.
    subroutine ferry_event_sync(event, stat) bind(C, name="ferry_f_event_sync")
      import
      type(ferry_event), intent(in) :: event
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Gives the seconds from one complete mark to another.
    subroutine ferry_event_elapsed(start, stop, seconds, stat) bind(C, name="ferry_f_event_elapsed")
      import
      type(ferry_event), intent(in) :: start, stop
      real(c_double), intent(out) :: seconds
      integer(c_int), intent(out), optional :: stat
    end subroutine
  end interface
