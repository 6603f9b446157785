! One type and one rank.
block
  complex(real64), parameter :: background = (-1, 2)
  ELEMENT, pointer, contiguous, dimension(AXES) :: source, first, second, back
  ELEMENT, pointer :: flat(:)
  complex(real64), allocatable :: values(:), expected(:)
  real(real64) :: start, seconds
  logical :: right

  call ferry_alloc(source, dims(:RANK), device, FERRY_MEM_PINNED, lbound=lower(:RANK))
  call ferry_alloc(back, dims(:RANK), device, FERRY_MEM_PINNED, lbound=lower(:RANK))
  call ferry_alloc(first, dims(:RANK), device, lbound=lower(:RANK))
  call ferry_alloc(second, dims(:RANK), device, lbound=lower(:RANK))
  call ferry_fill(second, FROM(background))
  back = FROM(background)
  call make_values(RANK, background, values, expected)
  flat(1:size(source)) => source
  flat = FROM(values)

  start = seconds_now()
  call ferry_copy(first, source, &
                  BOX, stream=stream)
  call ferry_stream_sync(stream)
  call ferry_copy(second, first, BOX)
  if (index(NAME, 'complex') > 0) &
    call ferry_conj(second, second, BOX)
  call ferry_copy(back, second, &
                  BOX, stream=stream)
  call ferry_stream_sync(stream)
  seconds = seconds_now() - start

  ! Nothing outside the box may have changed, on the host or on the device.
  flat(1:size(back)) => back
  right = all(flat == FROM(expected))
  call ferry_copy(back, second)
  call record(NAME, RANK, seconds, right .and. all(flat == FROM(expected)))

  call ferry_free(source)
  call ferry_free(back)
  call ferry_free(first)
  call ferry_free(second)
end block
#undef RANK
#undef AXES
#undef BOX
