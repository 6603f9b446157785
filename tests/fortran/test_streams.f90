module callbacks
  use checks
  implicit none
  integer :: seen = 0
contains
  ! Notes the integer that it is given, and fails if that is negative.
  integer(c_int) function note(args) bind(C)
    type(c_ptr), value :: args
    integer, pointer :: number
    call c_f_pointer(args, number)
    seen = number
    note = merge(1, 0, number < 0)
  end function
end module

program test_streams
  use callbacks
  implicit none
  type(ferry_stream) :: stream
  call start()
  call ferry_stream_create(stream, device, FERRY_STREAM_SHARED + FERRY_STREAM_INDEPENDENT)
  call ferrys_memory_does_not_wait()
  call ordinary_memory_waits()
  call a_factor_waits_for_its_stream()
  call events_order_streams()
  call names_and_ranges()
  call failures_of_queued_work()
  call queries()
  call ferry_stream_destroy(stream)
  call check(.not. c_associated(stream%handle), 'a destroyed stream is FERRY_NOW')
  call ferry_device_reset(device)
  call finish()

contains

  logical function idle()
    idle = ferry_stream_query(stream)
  end function

  subroutine ferrys_memory_does_not_wait()
    real(sp), pointer :: pitched(:, :), pinned(:), before(:)
    real(sp) :: value
    call ferry_alloc(pitched, [9, 25600], device)
    call ferry_alloc(pinned, 25600, device, FERRY_MEM_PINNED)
    call ferry_alloc(before, 25600, device, FERRY_MEM_PINNED)
    pinned = 0
    call close_gate(stream)
    call ferry_copy(before, pinned, stream=stream)
    value = 1
    call ferry_fill(pitched, value, stream=stream)
    value = 2
    call ferry_fill(pitched(5, 2::2), value, stream=stream)
    call ferry_copy(pinned, pitched(5, :), stream=stream)
    call check(.not. idle(), 'the work is queued')
    call open_gate()
    call ferry_free(pitched)
    call check(all(before == 0), 'and ran in its turn')
    call ferry_free(before)
    call check(all(pinned(1::2) == 1) .and. all(pinned(2::2) == 2), 'free after a queued copy')
    call ferry_free(pinned)
  end subroutine

  ! The compiler copies a strided actual argument in and out.
  subroutine download_to_explicit_shape(dst, src)
    real(dp), intent(out) :: dst(2)
    real(dp), intent(in) :: src(:)
    call ferry_copy(dst, src, stream=stream)
  end subroutine

  subroutine ordinary_memory_waits()
    real(dp), pointer :: x(:), pinned(:)
    real(dp) :: host(4), total
    call ferry_alloc(x, 2, device)
    call ferry_alloc(pinned, 2, device, FERRY_MEM_PINNED)
    pinned = [1, 2]
    host = 0

    call ferry_stream_call(dawdle, stream=stream)
    call ferry_copy(x, 2*pinned, stream=stream)
    call check(idle(), 'an expression is used before it goes')
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_axpy(1, pinned([2, 1]), pinned, stream=stream)
    call check(all(pinned == 3), 'and so is a vector subscript')
    call ferry_stream_call(dawdle, stream=stream)
    call download_to_explicit_shape(host(::2), x)
    call check(all(host == [2, 0, 4, 0]), 'a copy made for a caller is filled before it goes')
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_sum(x, total, stream=stream)
    call check(total == 6, 'a result in a variable is there on return')

    call ferry_map(host, device, FERRY_NO_COPY)
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_fill(host, 7, on=ferry_mapped(device), stream=stream)
    call ferry_update(host, device, FERRY_TO_HOST, stream)
    call check(all(host == 7), 'and so is an update')
    call ferry_unmap(host, device, FERRY_NO_COPY)
    call ferry_free(x)
    call ferry_free(pinned)
  end subroutine

  subroutine a_factor_waits_for_its_stream()
    real(dp), pointer :: x(:), pinned(:)
    real(dp) :: back(2)
    call ferry_alloc(x, 2, device)
    call ferry_alloc(pinned, 1, device, FERRY_MEM_PINNED)
    pinned = 1
    call ferry_fill(x, 3)
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_sum(x, pinned(1), stream=stream)
    call ferry_scal(pinned(1), x, stream=stream)
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_sum(x, pinned(1), stream=stream)
    call ferry_eval('x += a', x, pinned(1), stream=stream)
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_sum(x, pinned(1), stream=stream)
    call ferry_fill(x(2:), pinned(1), stream=stream)
    call ferry_copy(back, x, stream=stream)
    call check(all(back == [54, 108]), 'numbers that queued work wrote')
    call ferry_free(x)
    call ferry_free(pinned)
  end subroutine

  subroutine names_and_ranges()
    integer, target :: anything
    call ferry_range_begin('a step')
    call ferry_stream_call_named('my kernel  ', dawdle, c_loc(anything), stream=stream)
    call ferry_stream_sync(stream, stat)
    call refused(FERRY_ERR_CALLBACK, 'my kernel: function returned 1')
    call ferry_range_end()
    call ferry_range_end(stat)
    call refused(FERRY_ERR_ARGUMENT, 'no range is open')
  end subroutine

  subroutine events_order_streams()
    type(ferry_stream) :: other
    type(ferry_event) :: before, filled
    integer, pointer :: x(:), back(:)
    real(dp) :: seconds
    call ferry_stream_default(other, device)
    call ferry_event_create(before)
    call ferry_event_create(filled)
    call ferry_alloc(x, 3, device)
    call ferry_alloc(back, 3, device, FERRY_MEM_PINNED)

    call close_gate(stream)
    call ferry_event_record(before, stream)
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_fill(x, 5, stream=stream)
    call ferry_event_record(filled, stream)
    call ferry_stream_wait(other, filled)
    call ferry_copy(back, x, stream=other)
    call check(.not. logical(ferry_event_query(filled)), 'an event behind the gate')
    call ferry_event_elapsed(before, filled, seconds, stat)
    call refused(FERRY_ERR_BUSY, 'ferry_event_elapsed')
    call open_gate()
    call ferry_stream_sync(other)
    call check(all(back == 5), 'one stream waits for another')
    call ferry_event_sync(filled)
    call check(logical(ferry_event_query(filled)), 'a complete event')
    call ferry_event_elapsed(before, filled, seconds)
    call check(seconds >= 0.02_dp, 'the time between events holds the sleep')

    call ferry_event_destroy(before)
    call ferry_event_destroy(filled)
    call ferry_event_sync(filled, stat)
    call refused(FERRY_ERR_ARGUMENT, 'event')
    call ferry_free(x)
    call ferry_free(back)
  end subroutine

  subroutine failures_of_queued_work()
    integer, target :: number
    integer :: host(1)
    call close_gate(stream)
    number = -4
    call ferry_stream_call(note, c_loc(number), c_sizeof(number), stream)
    number = 0
    call open_gate()
    call ferry_stream_sync(stream, stat)
    call refused(FERRY_ERR_CALLBACK, 'function returned 1')
    call check(seen == -4, 'a callback gets a copy of its arguments')

    number = -1
    call ferry_stream_call(note, c_loc(number), stream=stream)
    call ferry_fill(host, 1, stream=stream, stat=stat)
    call refused(FERRY_ERR_CALLBACK, 'function returned 1')
    call ferry_device_sync(device, stat)
    call check(stat == FERRY_OK, 'a call that waits reports the failure, as a sync does')
  end subroutine

  subroutine queries()
    type(ferry_stream) :: bad
    integer(int64) :: value
    integer :: count, chosen
    call ferry_stream_set_name(stream, 'halo')
    call ferry_stream_get(stream, FERRY_STREAM_DEVICE, value)
    call check(value == device, 'the device of a stream')
    call ferry_stream_create(bad, device, 0, stat)
    call refused(FERRY_ERR_ARGUMENT, 'flags')
    call ferry_device_count(count)
    call ferry_device_for_rank(chosen)
    call check(chosen < count .and. (chosen == FERRY_HOST .eqv. count == 0), 'a device for a rank')
    call ferry_device_get(FERRY_HOST, FERRY_DEVICE_KIND, value)
    call check(value == FERRY_KIND_HOST, 'the kind of the host')
    call check(ferry_device_name(FERRY_HOST)//'.' == 'host.', 'the name of the host')
    call check(ferry_status_name(FERRY_ERR_BUSY) == 'FERRY_ERR_BUSY', 'the name of a status')
    call check(ferry_version() >= 100, 'the version')
  end subroutine
end program
