! planted_fortran CASE [mended]: as planted.c, with one case of each kind.
program planted_fortran
  use ferry
  implicit none
  integer, parameter :: n = 1024
  real(8), pointer :: x(:, :), kept(:, :), pooled(:, :), pinned(:)
  real(8) :: plain(n) = 1, total
  type(ferry_stream) :: first, second
  character(40) :: name
  logical :: mended
  integer :: device, stat

  call get_command_argument(1, name)
  mended = command_argument_count() > 1
  device = ferry_default_device()
  call ferry_stream_create(first, device, FERRY_STREAM_SHARED)
  call ferry_stream_create(second, device, FERRY_STREAM_SHARED)
  call ferry_alloc(x, [2, n], device) ! in all
  call ferry_pointer_set_label(x, 'psi')
  call ferry_fill(x(1, :), 1)
  if (mended .or. name /= 'unwritten') call ferry_fill(x(2, :), 1)

  select case (name)
  case ('host-read')
    if (mended) then
      call ferry_copy(plain, x(1, :))
    else
      plain(1) = x(1, 1) ! in host-read
    end if
    if (plain(1) /= 1) stop 2
  case ('host-as-device')
    if (mended) then
      call ferry_scal(2, plain)
    else
      call ferry_scal(2, plain, on=ferry_foreign(device)) ! in host-as-device
    end if
  case ('use-after-free')
    kept => x
    if (.not. mended) call ferry_free(x) ! gfortran 12 gives this call the line of its scope
    call ferry_scal(2, kept, on=ferry_foreign(device)) ! in use-after-free
  case ('use-after-pool-free')
    call ferry_pool_alloc(pooled, [2, n], device, stream=first) ! in use-after-pool-free
    kept => pooled
    if (mended) call ferry_fill(kept, 1, stream=first)
    call ferry_pool_free(pooled, first)
    if (.not. mended) call ferry_fill(kept, 1, stream=first, stat=stat) ! in use-after-pool-free
  case ('race')
    call ferry_fill(x(1, :), 2, stream=first) ! in race
    call ferry_scal(3, x(merge(2, 1, mended), :), stream=second) ! in race
  case ('early-read')
    call ferry_alloc(pinned, [n], device, FERRY_MEM_PINNED)
    call ferry_copy(pinned, x(1, :), stream=first) ! in early-read
    if (mended) call ferry_stream_sync(first)
    if (pinned(7) /= 1) stop 2 ! in early-read
    call ferry_free(pinned)
  case ('unwritten')
    call ferry_sum(x, total) ! in unwritten
    if (mended .and. total /= 2*n) stop 2
  case ('region-on-host')
#ifdef SHARES_RUNTIME
    call ferry_map(plain, device, FERRY_TO_DEVICE)
    call own_loop(plain)
    call ferry_unmap(plain, device, FERRY_TO_HOST)
#else
    call own_loop(plain) ! ferry_map would refuse this program
#endif
    if (mended .and. plain(1) /= 2) stop 2
#ifdef SHARES_RUNTIME
  case ('own-kernel')
    call ferry_fill(x, 2, stream=first) ! in own-kernel
    if (mended) call ferry_stream_sync(first)
    call double_on_device(x)
#endif
  case ('leak')
    if (.not. mended) nullify (x)
  case default
    stop 4
  end select
  print '(a)', 'the end'
  if (associated(x)) call ferry_free(x)

contains

#ifdef SHARES_RUNTIME
  subroutine double_on_device(y)
    real(8), intent(inout) :: y(2*n)
    integer :: i
    !$omp target teams distribute parallel do is_device_ptr(y) ! in own-kernel
    do i = 1, 2*n
      y(i) = 2*y(i)
    end do
  end subroutine
#endif

  ! Where this compiler's regions are another runtime's, the cure is to have none.
  subroutine own_loop(y)
    real(8), intent(inout) :: y(n)
    integer :: i
#ifndef SHARES_RUNTIME
    if (mended) then
      call ferry_scal(2, y)
      return
    end if
#endif
    !$omp target if(mended) ! in region-on-host
    do i = 1, n
      y(i) = 2*y(i)
    end do
    !$omp end target
  end subroutine
end program
