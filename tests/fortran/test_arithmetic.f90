! All values are small integers, so every result is exact.
program test_arithmetic
  use checks
  implicit none
  call start()
  call elementwise_on_sections()
  call factors_of_any_kind()
  call reductions()
  call factors_that_stay_on_the_device()
  call positions_count_from_one()
  call gather_and_scatter()
  call bad_operands()
  call finish()

contains

  subroutine elementwise_on_sections()
    complex(dp), pointer :: a(:, :)
    complex(sp), pointer :: single(:)
    real(dp), pointer :: weights(:)
    complex(dp) :: model(0:5, 4), back(0:5, 4), row(4)
    real(dp) :: norm
    integer :: i
    model = reshape([(cmplx(between(-9, 9), between(-9, 9), dp), i=1, 24)], shape(model))
    call ferry_alloc(a, shape(model), device, lbound=lbound(model))
    call ferry_alloc(single, 4, device)
    call ferry_alloc(weights, 8, device)
    call ferry_fill(weights(::2), 3)
    call ferry_copy(a, model)

    call ferry_axpy((2, -1), a(0:4:2, :), a(5:1:-2, 4:1:-1), FERRY_CONJ_X)
    model(5:1:-2, 4:1:-1) = (2, -1)*conjg(model(0:4:2, :)) + model(5:1:-2, 4:1:-1)
    call ferry_axpby(3, a(1, :), (0, 1), a(2, :), FERRY_CONJ_Y)
    model(2, :) = 3*model(1, :) + (0, 1)*conjg(model(2, :))
    call ferry_scal(-2., a(::3, 2))
    model(::3, 2) = -2*model(::3, 2)
    call ferry_swap(a(3, :), a(4, 4:1:-1))
    row = model(3, :)
    model(3, :) = model(4, 4:1:-1)
    model(4, 4:1:-1) = row
    call ferry_multiply(a(0, :), a(1, :), weights(::2))
    model(0, :) = model(1, :)*3
    call ferry_convert(single, a(0, :))
    call ferry_convert(a(5, 4:1:-1), single)
    model(5, 4:1:-1) = model(0, :)
    call ferry_axpy_sqnorm(2, a(:, 1), a(5:0:-1, 3), norm)
    model(5:0:-1, 3) = 2*model(:, 1) + model(5:0:-1, 3)

    call ferry_copy(back, a)
    call check(all(back == model), 'elementwise arithmetic')
    call check(norm == sum(model(:, 3)%re**2 + model(:, 3)%im**2), 'the fused norm')
    call ferry_free(a)
    call ferry_free(single)
    call ferry_free(weights)
  end subroutine

  subroutine factors_of_any_kind()
    real(sp) :: s(1)
    real(dp) :: d(1)
    s = 1
    d = 1
    call ferry_scal(2._dp, s)
    call ferry_scal(3_int16, s)
    call ferry_scal((5._dp, 0._dp), s)
    call ferry_scal(0.1_dp, d)
    call ferry_scal(2._sp, d)
    call check(s(1) == 30 .and. d(1) == 0.2_dp, 'factors of other kinds')
    call ferry_scal((0, 1), s, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_scal: alpha is (0, 1), which real(real32) cannot hold')
    call ferry_axpby(1, [1.], 1e300_dp, s, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'beta is 1')
    call ferry_scal(FERRY_NOW, s, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha is neither a number')
    call check(s(1) == 30, 'a refused factor changes nothing')
  end subroutine

  subroutine reductions()
    complex(dp), pointer :: z(:)
    complex(dp) :: host(0:99), total
    complex(sp) :: single
    real(dp) :: length
    integer :: k
    host = [(cmplx(k, -k, dp), k=0, 99)]
    call ferry_alloc(z, 100, device, lbound=0)
    call ferry_copy(z, host)
    call ferry_sum(z, total)
    call check(total == (4950, -4950), 'a complex sum')
    call ferry_sum(z(99:0:-1), single)
    call check(single == (4950, -4950), 'a result of another kind')
    call ferry_dot(z(0::2), z(99:1:-2), total)
    call check(total == sum(host(0::2)*host(99:1:-2)), 'dot')
    call ferry_dotc(z(0::2), z(99:1:-2), total)
    call check(total == dot_product(host(0::2), host(99:1:-2)), 'dotc')
    call ferry_asum(z(1:3), length)
    call check(length == 12, 'asum')
    call ferry_nrm2(z(3:4), length)
    call check(abs(length - sqrt(50._dp)) < 1e-14_dp, 'nrm2')

    call ferry_sum(z(5:4), total)
    call check(total == 0, 'an empty sum')
    call ferry_sum(host(5:4), z(7))
    call ferry_copy(total, z(7))
    call check(total == 0, 'an empty sum, into device memory')
    call ferry_sum(z, length, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'result')
    call ferry_asum(z, k, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'result')
    call ferry_sum(z, host(0:1), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'result has the shape [2]')
    call ferry_free(z)
  end subroutine

  subroutine factors_that_stay_on_the_device()
    real(dp), pointer :: x(:), y(:), dots(:), back(:)
    real(dp) :: ordinary
    type(ferry_stream) :: stream
    type(ferry_scalar) :: ratio
    call ferry_stream_create(stream, device, FERRY_STREAM_SHARED)
    call ferry_alloc(x, 2, device)
    call ferry_alloc(y, 2, device)
    call ferry_alloc(dots, 2, device)
    call ferry_alloc(back, 2, device, FERRY_MEM_PINNED)
    call ferry_copy(x, [1._dp, 1._dp])
    call ferry_copy(y, [3._dp, 5._dp])

    call close_gate(stream)
    call ferry_dot(x, y, dots(1), stream=stream)
    call ferry_dot(x, x, dots(2), stream=stream)
    call ferry_axpy(ferry_ratio(dots(1), dots(2), -1), x, y, stream=stream)
    call ferry_scal(ferry_ratio(denominator=dots(2)), y, stream=stream)
    call ferry_copy(back, y, stream=stream)
    call open_gate()
    call ferry_stream_destroy(stream)
    call check(all(back == [-0.5, 0.5]), 'a projection with no wait')

    call ferry_scal(dots(1), y, stat=stat)
    call refused(FERRY_ERR_DEVICE, 'alpha is in device memory')
    ordinary = 1
    ratio = ferry_ratio(ordinary, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'numerator must be one real or complex element from ferry_alloc')
    call ferry_scal(ratio, y, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha is neither')
    call ferry_free(x)
    call ferry_free(y)
    call ferry_free(dots)
    call ferry_free(back)
  end subroutine

  subroutine positions_count_from_one()
    real(sp), pointer :: x(:, :)
    integer :: at
    integer(int64) :: long
    integer(int8) :: byte
    call ferry_alloc(x, [100, 2], device, lbound=[-3, 0])
    call ferry_fill(x, 1)
    call ferry_iamax(x, at)
    call check(at == 1, 'the first of equals')
    call ferry_fill(x(46, 1), -2)
    call ferry_iamax(x, long)
    call check(long == 150, 'array element order')
    call ferry_iamax(x(96:-3:-1, 1), byte)
    call check(byte == 51, 'the position in a section, as maxloc gives')
    call ferry_iamax(x(1:0, 1), at)
    call check(at == 0, 'an empty array')
    call ferry_iamax(x, byte, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'the position is 150')
    call ferry_iamax(x(:, 0), x(1, 1), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'result must be one integer on the host')
    call ferry_free(x)
  end subroutine

  subroutine gather_and_scatter()
    real(dp), pointer :: a(:, :), b(:, :)
    integer, pointer :: map(:)
    real(dp) :: model(2, -1:2), back(2, 4)
    integer :: i
    model = reshape([(i, i=1, 8)], shape(model))
    call ferry_alloc(a, [2, 4], device, lbound=[1, -1])
    call ferry_alloc(b, [2, 4], device)
    call ferry_alloc(map, 4, device)
    call ferry_copy(a, model)
    call ferry_copy(map, [4, 1, 2, -1])

    call ferry_fill(b, 0)
    call ferry_gather(b(1, :3), a(2, :), map(:3))
    call ferry_gather(b(2, :2), a(1, :), map(3:), lbound=-1, alpha=10)
    call ferry_gather(b(1, :1), a(2, :), map(:1), flags=FERRY_TRUST_INDEX)
    call ferry_copy(back, b)
    call check(all(back(1, :) == [8, 2, 4, 0]), 'indices count from 1')
    call check(all(back(2, :) == [10*model(1, [2, -1]), 0._dp, 0._dp]), 'or from lbound')

    call ferry_fill(b, 0)
    call ferry_scatter(b, a(:, -1:0), map(1:3:2), dim=2)
    call ferry_copy(back, b)
    call check(all([back] == [0, 0, 3, 4, 0, 0, 1, 2]), 'a scatter of columns')

    call ferry_fill(map(1), 0)
    call ferry_gather(b(1, :1), a(1, :), map(:1), stat=stat)
    call refused(FERRY_ERR_INDEX, 'ferry_gather')
    call ferry_gather(b, a, map, dim=0, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dim is 0, but dst has rank 2')
    call ferry_gather(b(1, 1:0), a(1, :), map(1:0))
    if (device /= FERRY_HOST) then
      call ferry_gather(b(1, :1), a(1, :), [1], stat=stat)
      call refused(FERRY_ERR_DEVICE, 'index is on the host')
    end if
    call ferry_free(a)
    call ferry_free(b)
    call ferry_free(map)
  end subroutine

  subroutine bad_operands()
    real(dp) :: d(2)
    integer :: whole(2)
    d = 1
    call ferry_axpy(1, [1., 2.], d, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'x is real(real32), and y is real(real64)')
    call ferry_axpy(1, [1._dp], d, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'x is [1], and y is [2]')
    call ferry_scal(2, whole, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'x is integer(int32), but must be real or complex')
    call ferry_scal(2, d, 64, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'flags')
    call check(all(d == 1), 'refused arithmetic changes nothing')
  end subroutine
end program
