! Batches of copies, and plans.
program test_batches
  use checks
  implicit none
  integer, parameter :: nx = 6, ny = 20
  complex(dp), pointer, contiguous :: field(:, :), packed(:, :), other(:, :)
  complex(dp), target :: model(nx, ny), back(ny, nx)
  type(ferry_stream) :: stream
  integer :: i

  call start()
  model = reshape([(cmplx(i, -i, dp), i=1, nx*ny)], [nx, ny])
  call ferry_stream_create(stream, device, FERRY_STREAM_SHARED)
  call ferry_alloc(field, [nx, ny], device)
  call ferry_alloc(packed, [ny, nx], device)
  call ferry_alloc(other, [ny, nx], device)
  call ferry_copy(field, model)
  call batches()
  call plans()
  call refusals()
  call ferry_free(field)
  call ferry_free(packed)
  call ferry_free(other)
  call ferry_stream_destroy(stream)
  call finish()

contains

  !> Transposes `field` in uneven blocks, the first of them empty.
  function transposition(to) result(batch)
    complex(dp), intent(inout), target :: to(:, :)
    type(ferry_batch) :: batch
    integer, parameter :: ends(0:4) = [0, 0, 3, 4, ny]
    integer :: b
    do b = 1, 4
      call ferry_batch_add(batch, to(ends(b - 1) + 1:ends(b), :), field(:, ends(b - 1) + 1:ends(b)), [2, 1])
    end do
  end function

  subroutine batches()
    type(ferry_batch) :: batch
    integer :: j
    integer(int64) :: kernels
    call ferry_device_get(device, FERRY_DEVICE_SHAPE, kernels)
    call ferry_copy_batch(batch)
    call mark()
    call ferry_copy_batch(transposition(packed))
    ! The plain shape uploads its table of blocks.
    call check(counted(launches=1, transfers=merge(1, 0, kernels == FERRY_SHAPE_PLAIN)), 'a batch is one launch')
    call ferry_copy(back, packed)
    call check(all(back == transpose(model)), 'a batch of permuted blocks')

    back = 0
    do j = 1, ny
      call ferry_batch_add(batch, back(j, :), field(:, ny + 1 - j))
    end do
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_copy_batch(batch, stream)
    call check(all(back == transpose(model(:, ny:1:-1))), 'a batch with ordinary host memory waits')

    call ferry_batch_clear(batch)
    call ferry_map(back, device, FERRY_NO_COPY)
    call ferry_batch_add(batch, back, packed, dst_on=ferry_mapped(device))
    call ferry_copy_batch(batch)
    call ferry_unmap(back, device, FERRY_TO_HOST)
    call check(all(back == transpose(model)), 'a cleared batch, on a mapped array')
  end subroutine

  subroutine plans()
    type(ferry_plan) :: plan
    call ferry_plan_create(plan, transposition(packed), FERRY_PLAN_CONJ + FERRY_PLAN_MEASURE)
    call ferry_fill(packed, 0)
    call mark()
    call close_gate(stream)
    call ferry_plan_run(plan, stream)
    call ferry_plan_run_on(plan, transposition(other), stream)
    call ferry_plan_destroy(plan)
    call open_gate()
    call ferry_stream_sync(stream)
    call check(counted(launches=2) .and. .not. c_associated(plan%handle), 'a run is one launch')
    call ferry_copy(back, packed)
    call check(all(back == conjg(transpose(model))), 'a plan')
    call ferry_copy(back, other)
    call check(all(back == conjg(transpose(model))), 'a plan on other arrays')

    call ferry_plan_create(plan, transposition(back))
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_plan_run(plan, stream)
    call check(all(back == transpose(model)), 'a plan with ordinary host memory waits')
    call ferry_plan_destroy(plan)
  end subroutine

  subroutine refusals()
    type(ferry_batch) :: batch
    type(ferry_plan) :: plan
    logical, target :: flags(2, 2)
    call ferry_batch_add(batch, packed, field, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_batch_add: the shapes differ')
    call ferry_batch_add(batch, packed(:2, 1), field(:2, 1))
    call ferry_batch_add(batch, packed(2:3, 1), field(:2, 2))
    call ferry_plan_create(plan, batch, stat=stat)
    call refused(FERRY_ERR_OVERLAP, 'ferry_plan_create')
    call ferry_plan_run(plan, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'plan')
    call ferry_plan_create(plan, transposition(packed))
    call ferry_plan_run_on(plan, batch, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'the batch has 2 blocks that are not empty, but the plan has 3')
    call ferry_plan_destroy(plan)

    call ferry_batch_clear(batch)
    flags = .true.
    call ferry_batch_add(batch, flags(:, 1), flags(:, 2))
    call ferry_plan_create(plan, batch, FERRY_PLAN_CONJ, stat)
    call refused(FERRY_ERR_ARGUMENT, 'holds logicals')
    if (index(compiler_version(), 'GCC') == 0) return
    call ferry_batch_add(batch, field, 2*model, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_batch_add: src is not contiguous, or is an expression')
  end subroutine
end program
