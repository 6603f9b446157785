program test_copy
  use checks
  implicit none
  type :: field
    integer, pointer :: values(:, :)
  end type
  call start()
  call components()
  call sections_through_dummies()
  call arrays_inside_objects()
  call layouts_differ_across_the_bus()
  call boxes()
  call bad_boxes()
  call empty_work()
  call fill_converts_its_value()
  call fill_refuses_to_lose()
  call bad_arrays()
  call finish()

contains

  subroutine components()
    type :: particle
      integer :: id
      real(dp) :: mass
    end type
    type(particle), allocatable :: particles(:)
    real(dp), pointer :: mass(:)
    allocate (particles, source=[particle(1, 10), particle(2, 20), particle(3, 30)])
    call ferry_alloc(mass, 3, device)
    call ferry_copy(mass, particles%mass)
    call ferry_copy(particles%mass, mass(3:1:-1))
    call check(all(particles%mass == [30, 20, 10] .and. particles%id == [1, 2, 3]), 'components')
    call ferry_free(mass)
  end subroutine

  subroutine copy_through(dst, src, stream)
    integer, intent(inout) :: dst(0:, :)
    integer, intent(in) :: src(:, :)
    type(ferry_stream), intent(in), optional :: stream
    call ferry_copy(dst(1:, :), src(2:, :), stream=stream)
  end subroutine

  subroutine sections_through_dummies()
    integer, pointer :: a(:, :), odd(:, :)
    integer :: back(4, 2), i
    call ferry_alloc(a, [4, 2], device)
    call ferry_copy(a, reshape([(i, i=1, 8)], [4, 2]))
    odd => a(::2, :)
    call copy_through(odd, a(2::2, 2:1:-1))
    call ferry_copy(back, a)
    call check(all([back] == [1, 2, 8, 4, 5, 6, 4, 8]), 'interleaved sections, through dummies')
    call ferry_free(a)
  end subroutine

  subroutine fill_row(this, row, range1)
    class(field), intent(inout) :: this
    integer, intent(in) :: row
    integer, intent(in), optional :: range1(:)
    call ferry_fill(this%values(row, :), row, range1)
  end subroutine

  subroutine arrays_inside_objects()
    type(field), allocatable :: fields(:)
    integer :: back(3, 2)
    allocate (fields(2))
    call ferry_alloc(fields(2)%values, [3, 2], device)
    call fill_row(fields(2), 1)
    call ferry_fill(fields(2)%values(2:, :), 0)
    call fill_row(fields(2), 2, [2, 2])
    associate (row => fields(2)%values(3, 2:1:-1))
      call ferry_copy(row, [8, 9])
    end associate
    call ferry_copy(back, fields(2)%values)
    call check(all([back] == [1, 0, 9, 1, 2, 8]), 'sections of components of objects')
    call ferry_free(fields(2)%values)
  end subroutine

  subroutine layouts_differ_across_the_bus()
    integer, pointer :: a(:, :)
    complex(sp), pointer :: row(:, :)
    complex(sp) :: column(2, 1)
    integer :: back(2, 2)
    call ferry_alloc(a, [2, 2], device)
    call ferry_permute(a, reshape([1, 2, 3, 4], [2, 2]), [2, 1])
    call ferry_copy(back, a)
    call check(all([back] == [1, 3, 2, 4]), 'a transpose on the way up')
    call ferry_alloc(row, [1, 2], device)
    call ferry_copy(row(1, :), [(1., 2.), (3., 4.)])
    call ferry_conj(column(:, 1), row(1, :))
    call check(all([column] == [(1, -2), (3, -4)]), 'a conjugate on the way down')

    call ferry_permute(back, a, [0, 1], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dims(1) is 0, but dims must hold each of 1 to 2 once')
    call ferry_permute(back, a, [2, 2], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dims(2) is 2')
    call ferry_permute(back, a, [2, 1, 3], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'the size of dims is 3')
    call ferry_permute(column, row, [1, 2], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is [2, 1], and src, permuted, is [1, 2]')
    call ferry_permute(a, a, [2, 1], stat=stat)
    call refused(FERRY_ERR_OVERLAP, 'overlap')
    call ferry_free(a)
    call ferry_free(row)
  end subroutine

  subroutine boxes()
    integer, pointer :: line(:), small(:, :), four(:, :, :, :)
    integer :: guarded(-5:5), large(5, 6), back(3, 4), wanted(3, 4), i
    integer :: host(3, 3, 3, 3), model(-1:1, 0:2, 3, 5:7)

    call ferry_alloc(line, 7, device, lbound=-3)
    call ferry_copy(line, [(i, i=-3, 3)], lbound1=-3)
    guarded = 99
    call ferry_copy(guarded(-3:3), line, lbound1=-3)
    call check(all(guarded == [99, 99, (i, i=-3, 3), 99, 99]), 'a lower bound without a range')
    guarded = 99
    call ferry_copy(guarded(-3:3), line, [0, 0], -3)
    call check(guarded(0) == 0 .and. count(guarded /= 99) == 1, 'a box of one element')
    call ferry_copy(guarded(-3:3), line, range1=[1, 2])
    call check(all(guarded(-3:-1) == [-3, -2, 99]), 'lbound1 is 1 unless given')

    large = reshape([(i, i=1, 30)], shape(large))
    call ferry_alloc(small, [3, 4], device)
    call ferry_fill(small, 0)
    call ferry_copy(small, large, range1=[2, 3], range2=[1, 3], lbound2=0)
    call ferry_copy(back, small)
    wanted = 0
    wanted(2:3, 2:4) = large(2:3, 2:4)
    call check(all(back == wanted), 'two leading dimensions')
    call ferry_copy(small(:, 1:2), small(:, 3:4), range1=[3, 3])
    call ferry_copy(back, small)
    wanted(3, 1:2) = wanted(3, 3:4)
    call check(all(back == wanted), 'a box between column blocks of one array')

    call ferry_alloc(four, shape(model), device, lbound=lbound(model))
    call ferry_fill(four, 0)
    call ferry_fill(four, 7, [0, 1], -1, [0, 0], 0, range4=[6, 7], lbound4=5)
    call ferry_fill(four, 8, range3=[3, 3], range4=[1, 1])
    call ferry_copy(host, four)
    model = 0
    model(0:1, 0, :, 6:7) = 7
    model(:, :, 3, 5) = 8
    call check(all(host == model), 'boxes of rank 4')
    call ferry_free(line)
    call ferry_free(small)
    call ferry_free(four)
  end subroutine

  subroutine bad_boxes()
    integer :: small(3, 4), large(5, 6)
    small = 0
    large = 1
    call ferry_copy(large, small, [1, 4], range2=[1, 1], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'range1 is 1:4, outside the bounds 1:3 that src has')
    call ferry_copy(small, large, [1, 3], range2=[-4, 0], lbound2=-3, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'bounds -3:0 that dst has with lbound2 = -3')
    call ferry_fill(small, 1, [-huge(0), huge(0)], -huge(0), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'range1')
    call ferry_copy(small, large, range1=[1, 3], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is [3, 4], and src is [3, 6]')
    call ferry_fill(small, 1, range3=[1, 1], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'range3 is given, but dst has rank 2')
    call check(all(small == 0) .and. all(large == 1), 'a refused box writes nothing')
  end subroutine

  subroutine empty_work()
    integer, pointer :: a(:, :)
    integer :: host(4, 4), none
    integer(int64) :: before
    none = between(0, 0) ! not known when compiling
    host = 1
    call ferry_alloc(a, [4, 4], device)
    before = counter(FERRY_COUNT_LAUNCHES) + counter(FERRY_COUNT_TRANSFERS)
    call ferry_copy(host, a, range1=[3, 2])
    call ferry_copy(host, a, range1=[1, 99], range2=[50, -50])
    call ferry_copy(host(:, 1:none), a(:, 5:none + 4))
    call ferry_copy(host(2:none, :), a(4:none, :))
    call ferry_copy(host(:, 4:none), a(:, 1:none))
    call ferry_copy(a(1:none, 1), [integer ::])
    call ferry_fill(a(1:none, 2:none), 0)
    call check(counter(FERRY_COUNT_LAUNCHES) + counter(FERRY_COUNT_TRANSFERS) == before, 'no launch')
    call check(all(host == 1), 'nothing written')
    call ferry_free(a)
  end subroutine

  subroutine fill_converts_its_value()
    complex(dp) :: z(1)
    complex(sp) :: c(1)
    real(dp) :: d(1)
    real(sp) :: s(1)
    integer(int64) :: long(1)
    integer(int8) :: byte(1)
    call ferry_fill(z, 2)
    call ferry_fill(c, (0.1_dp, -0.3_dp))
    call ferry_fill(d, 0.1_sp)
    call ferry_fill(s, (1.5_dp, 0._dp))
    call ferry_fill(long, huge(0_int64) - 1)
    call ferry_fill(byte, -127._dp)
    call check(z(1) == 2 .and. c(1) == cmplx(0.1_dp, -0.3_dp, sp), 'complex from other kinds')
    call check(d(1) == real(0.1_sp, dp) .and. s(1) == 1.5, 'real from other kinds')
    call check(long(1) == huge(0_int64) - 1 .and. byte(1) == -127, 'integer from other kinds')
  end subroutine

  subroutine fill_refuses_to_lose()
    real(sp), pointer :: on_device(:)
    real(sp) :: s(2)
    integer(int8) :: byte(2)
    integer(int64) :: long(2)
    s = 0
    byte = 0
    call ferry_fill(byte, 128, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_fill: value is 128, which integer(int8) cannot hold')
    call ferry_fill(byte, 0.5, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'value is 0.5')
    call ferry_fill(long, 2._dp**63, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'integer(int64) cannot hold')
    call ferry_fill(s, (1., 2.), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'value is (1, 2), which real(real32) cannot hold')
    call ferry_fill(s, 1e300_dp, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'real(real32) cannot hold')
    call ferry_fill(s, [1., 2.], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'must be a scalar')
    call ferry_fill(s, .true., stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'value has a type')
    call ferry_alloc(on_device, 1, device)
    call ferry_fill(s, on_device(1), stat=stat)
    call refused(FERRY_ERR_DEVICE, 'value is in device memory')
    call check(all(s == 0) .and. all(byte == 0), 'a refused fill writes nothing')
    call ferry_free(on_device)
  end subroutine

  subroutine fill_assumed_size(a)
    integer, intent(inout) :: a(2, *)
    call ferry_fill(a, 1, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is assumed-size')
    call ferry_fill(a(:, 2:2), 2)
  end subroutine

  subroutine bad_arrays()
    type :: pair
      integer :: first, second
    end type
    type(pair) :: pairs(2)
    logical :: mask(2)
    logical(c_bool) :: small_mask(2)
    character(4) :: words(2)
    real(sp) :: reals(2)
    integer :: a(2, 2), line(4), nine(1, 1, 1, 1, 1, 1, 1, 1, 1)
    a = 0
    line = [1, 2, 3, 4]
    call ferry_fill(pairs, 0, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst has a type that Ferry does not take')
    call ferry_fill(mask, 0, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst has a type')
    call ferry_fill(small_mask, 0, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst has a type')
    call ferry_fill(words, 0, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst has a type')
    call ferry_fill(nine, 0, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst has rank 9')
    call ferry_copy(reals, line(1:2), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is real(real32), and src is integer(int32)')
    call ferry_copy(a, line, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is [2, 2], and src is [4]')
    call ferry_copy(line(2:), line(:3), stat=stat)
    call refused(FERRY_ERR_OVERLAP, 'ferry_copy')
    call fill_assumed_size(a)
    call check(all([a] == [0, 0, 2, 2]) .and. all(line == [1, 2, 3, 4]), 'nothing else written')
  end subroutine
end program
