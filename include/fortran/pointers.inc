! A template. A pointer argument cannot be of assumed type, so these come once for each type.

  interface
    ! From the pool if there is a `stream`.
    subroutine NAMED(ferry_f_alloc)(array, extent, device, kind, lbound, stream, stat) bind(C)
      import
      ELEMENT, pointer, intent(inout) :: array(..)
      type(*), intent(in) :: extent(..)
      integer(c_int), intent(in) :: device
      integer(c_int), intent(in), optional :: kind
      type(*), intent(in), optional :: lbound(..)
      type(ferry_stream), intent(in), optional :: stream
      integer(c_int), intent(out), optional :: stat
    end subroutine
  end interface

  !> Waits for all queued work, frees the memory and nullifies `array`.
  interface ferry_free
    subroutine NAMED(ferry_f_free)(array, stat) bind(C)
      import
      ELEMENT, pointer, intent(inout) :: array(..)
      integer(c_int), intent(out), optional :: stat
    end subroutine
  end interface

  !> Gives the memory back to its pool after the work on `stream`, and nullifies `array`. The
  !> stream is not optional: to forget it would free memory that is still in use.
  interface ferry_pool_free
    subroutine NAMED(ferry_f_pool_free)(array, stream, stat) bind(C)
      import
      ELEMENT, pointer, intent(inout) :: array(..)
      type(ferry_stream), intent(in) :: stream
      integer(c_int), intent(out), optional :: stat
    end subroutine
  end interface
