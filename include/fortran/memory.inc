! Mapping and pools. `array` has no intent where `direction` decides whether it is written.

  public :: ferry_map, ferry_unmap, ferry_pool_trim, ferry_pool_set_limit, ferry_pool_get

  interface
    !> Gives a contiguous host array a device copy, with FERRY_TO_DEVICE or FERRY_NO_COPY.
    subroutine ferry_map(array, device, direction, stat) bind(C, name="ferry_f_map")
      import
      type(*), intent(in) :: array(..)
      integer(c_int), intent(in) :: device, direction
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Drops a reference to the mapping, with FERRY_TO_HOST or FERRY_NO_COPY.
    subroutine ferry_unmap(array, device, direction, stat) bind(C, name="ferry_f_unmap")
      import
      type(*) :: array(..)
      integer(c_int), intent(in) :: device, direction
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Releases cached blocks until at most `keep` bytes are cached.
    subroutine ferry_pool_trim(device, kind, keep, stat) bind(C, name="ferry_f_pool_trim")
      import
      integer(c_int), intent(in) :: device, kind
      type(*), intent(in) :: keep(..)
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Limits the bytes in use and cached together; huge(0_int64) is no limit.
    subroutine ferry_pool_set_limit(device, kind, bytes, stat) &
        bind(C, name="ferry_f_pool_set_limit")
      import
      integer(c_int), intent(in) :: device, kind
      type(*), intent(in) :: bytes(..)
      integer(c_int), intent(out), optional :: stat
    end subroutine

    !> Reads the statistic that a FERRY_POOL_ key names.
    subroutine ferry_pool_get(device, kind, key, value, stat) bind(C, name="ferry_f_pool_get")
      import
      integer(c_int), intent(in) :: device, kind, key
      integer(c_int64_t), intent(out) :: value
      integer(c_int), intent(out), optional :: stat
    end subroutine
  end interface
