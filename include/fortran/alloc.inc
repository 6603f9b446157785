! A template, for each type and rank. These alone cannot be of assumed rank: gfortran 12 does not
! record the type and rank in a pointer that C has associated, unless it is a local variable, and
! intrinsics such as PACK then misread it.

  !> Points `array` at new memory: device memory unless `kind` says otherwise.
  subroutine RANKED(NAMED(alloc))(array, extent, device, kind, lbound, stat)
    ELEMENT, pointer, intent(out) :: array(AXES)
    type(*), intent(in) :: extent(..)
    integer(c_int), intent(in) :: device
    integer(c_int), intent(in), optional :: kind
    type(*), intent(in), optional :: lbound(..)
    integer(c_int), intent(out), optional :: stat
    ELEMENT, pointer :: local(AXES)
    nullify (local)
    call NAMED(ferry_f_alloc)(local, extent, device, kind, lbound, stat=stat)
    array => local
  end subroutine

  !> As ferry_alloc, from the pool, for work that follows on `stream`.
  subroutine RANKED(NAMED(pool_alloc))(array, extent, device, kind, lbound, stream, stat)
    ELEMENT, pointer, intent(out) :: array(AXES)
    type(*), intent(in) :: extent(..)
    integer(c_int), intent(in) :: device
    integer(c_int), intent(in), optional :: kind
    type(*), intent(in), optional :: lbound(..)
    type(ferry_stream), intent(in), optional :: stream
    integer(c_int), intent(out), optional :: stat
    ELEMENT, pointer :: local(AXES)
    nullify (local)
    call NAMED(ferry_f_alloc)(local, extent, device, kind, lbound, or_now(stream), stat)
    array => local
  end subroutine
