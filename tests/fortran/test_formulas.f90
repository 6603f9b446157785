! Formulas, GEMV and the accumulating scatter. The values are small, so nearly every result is exact.
program test_formulas
  use checks
  implicit none
  type(ferry_stream) :: stream
  integer(int64) :: launches, bytes_out
  call start()
  call ferry_stream_create(stream, device, FERRY_STREAM_SHARED)
  call a_solvers_step_is_queued()
  call a_warm_call_moves_nothing()
  call indices_on_sections()
  call positions_count_from_one()
  call numbers_of_any_kind()
  call sixteen_operands()
  call host_variables_as_targets()
  call pinned_targets_do_not_wait()
  call mapped_elements()
  call mapped_results_and_ratios()
  call other_places()
  call explanations()
  call bad_calls()
  call names_have_no_case()
  call positions_and_subscripts_count_from_1()
  call there_may_be_32_operands()
  call characters_are_not_numbers()
  call constants_are_not_written()
  call a_null_source_is_not_absent()
  call gemv_on_sections()
  call gemv_factors_and_refusals()
  call scatter_adds()
  if (has_copies) call the_wrong_copy_is_never_used()
  call ferry_stream_destroy(stream)
  call finish()

contains

  subroutine start_counting()
    launches = counter(FERRY_COUNT_LAUNCHES)
    bytes_out = counter(FERRY_COUNT_BYTES_OUT)
  end subroutine

  !> Since start_counting, the device has run this many passes, and nothing has come back. A pass
  !> that reduces may be two launches, and a new one may upload its program.
  subroutine ran_on_device(passes, reducing, what)
    integer, intent(in) :: passes, reducing
    character(*), intent(in) :: what
    if (device == FERRY_HOST) return
    launches = counter(FERRY_COUNT_LAUNCHES) - launches
    call check(launches >= passes .and. launches <= passes + reducing, 'the launches of '//what)
    call check(counter(FERRY_COUNT_BYTES_OUT) == bytes_out, 'the downloads of '//what)
  end subroutine

  function whole_numbers(n) result(z)
    integer, intent(in) :: n
    complex(dp) :: z(n)
    integer :: i
    z = [(cmplx(between(-9, 9), between(-9, 9), dp), i=1, n)]
  end function

  subroutine positions_count_from_one()
    real(dp), pointer :: u(:, :), v(:, :)
    real(dp) :: model(6, 4), wanted(6, 4), back(6, 4), total
    character(:), allocatable :: text
    integer :: n, stat
    model = reshape(real(whole_numbers(24)), shape(model))
    call ferry_alloc(u, [6, 4], device, lbound=[-2, 0])
    call ferry_alloc(v, [6, 4], device)
    call ferry_copy(u, model)
    call ferry_fill(v, 0)
    wanted = 0
    do n = 1, 5
      call ferry_eval('with V, U, total, n; i = 2:N; d := u(i+1,j) - u(i-1,j); &
                      &v(i,j) = d*(d .gt. 0); v(1,j) = u(n,j); total = sum(d)', v, u, total, n)
      wanted(2:n, :) = max(model(3:n + 1, :) - model(1:n - 1, :), 0.0_dp)
      wanted(1, :) = model(n, :)
      call ferry_copy(back, v)
      call check(all(back == wanted), 'a stencil whose range changes')
      call check(total == sum(model(3:n + 1, :) - model(1:n - 1, :)), 'its sum')
    end do
    call ferry_eval_explain('v(6,4) = 1', v, text=text)
    call ferry_eval('v(0,1) = 1', v, stat=stat)
    call check(stat == FERRY_ERR_ARGUMENT, 'there is no position 0')
    call check(index(ferry_last_error(), 'counted from 1') > 0, 'the message says so')
    call ferry_free(u)
    call ferry_free(v)
  end subroutine

  subroutine a_solvers_step_is_queued()
    real(dp), pointer :: v(:, :), dots(:), rr_d
    real(dp) :: model(50, 5), back(50, 5), a, rr
    model = reshape(real(whole_numbers(250)), shape(model))
    call ferry_alloc(v, shape(model), device)
    call ferry_alloc(dots, 2, device)
    call ferry_copy(v, model)
    call ferry_fill(dots, 4)
    rr_d => dots(1)

    call start_counting()
    call close_gate(stream)
    a = 2
    call ferry_eval('w = a*x + b*y', v(:, 5), a, v(:, 1), a + 1, v(50:1:-1, 2), stream=stream)
    a = -1
    call ferry_eval('x += a*p; r -= a*q; rr = sum(abs2(r))', v(:, 1), a, v(:, 2), v(:, 3), v(:, 4), &
                    rr_d, stream=stream)
    call ferry_eval('p = rr*p + beta', v(:, 2), rr_d, ferry_ratio(dots(1), dots(2), -1), &
                    stream=stream)
    a = 99
    call check(.not. logical(ferry_stream_query(stream)), 'numbers that are read make no call wait')
    call open_gate()
    call ferry_stream_sync(stream)
    call ran_on_device(3, 1, 'a step')

    model(:, 5) = 2*model(:, 1) + 3*model(50:1:-1, 2)
    model(:, 1) = model(:, 1) - model(:, 2)
    model(:, 3) = model(:, 3) + model(:, 4)
    rr = sum(model(:, 3)**2)
    model(:, 2) = rr*model(:, 2) - rr/4
    call ferry_copy(back, v)
    call check(all(back == model), 'numbers are copied, and device elements read in stream order')
    call ferry_free(v)
    call ferry_free(dots)
  end subroutine

  subroutine a_warm_call_moves_nothing()
    real(dp) :: x(4), sums(1)
    integer(int64) :: before(2)
    integer :: round
    x = 0
    call ferry_map(x, device, FERRY_TO_DEVICE)
    call ferry_map(sums, device, FERRY_NO_COPY)
    do round = 1, 3
      before = [counter(FERRY_COUNT_TRANSFERS), counter(FERRY_COUNT_ALLOCATIONS)]
      call ferry_eval('x += a; s = sum(x)', x, round, sums(1), on=ferry_mapped(device))
    end do
    call check(counter(FERRY_COUNT_TRANSFERS) == before(1), 'a new number is no transfer')
    call check(counter(FERRY_COUNT_ALLOCATIONS) == before(2), 'and no allocation')
    call ferry_unmap(x, device, FERRY_NO_COPY)
    call ferry_unmap(sums, device, FERRY_TO_HOST)
    call check(sums(1) == 24, 'each round has its own number')
  end subroutine

  subroutine indices_on_sections()
    type :: particle
      integer :: label
      real(dp) :: mass, share
    end type
    type(particle), allocatable :: p(:)
    complex(dp), pointer :: a(:, :), y(:), c(:)
    complex(dp) :: model(9, 6), back(4), wanted(4)
    real(dp) :: e(3)
    model = reshape(whole_numbers(54), shape(model))
    call ferry_alloc(a, shape(model), device, lbound=[0, -2])
    call ferry_copy(a, model)
    e = -1
    call ferry_eval('e(b) = sum(real(conj(psi(i,b)) * hpsi(i,b)))', e, a(:6, :0), a(8:2:-1, 1:))
    call check(all(e == sum(real(conjg(model(:7, :3))*model(9:3:-1, 4:)), 1)), 'a host array of sums')

    y => a(1::2, 3)
    c => a(0, :0)
    call start_counting()
    call ferry_eval('y(i) -= sum(a(i,j) * c(j))', y, a(1:4, :0), c)
    call ran_on_device(1, 1, 'a projection')
    call ferry_copy(back, y)
    wanted = model(2::2, 6) - matmul(model(2:5, :3), model(1, :3))
    call check(all(back == wanted), 'a projection')

    call ferry_eval('s = sum(abs2(a))', e(1), a(1:0, :))
    call ferry_eval('a = b', a(1:0, 1), a(1:0, 2), stream=stream)
    call check(e(1) == 0, 'empty sections')
    call ferry_free(a)

    allocate (p, source=[particle(1, 2, 0), particle(2, 6, 0)])
    call ferry_eval('total = sum(mass); share = label*mass/total', e(1), p%mass, p%share, p%label)
    call check(all(p%share == [0.25, 1.5]) .and. all(p%label == [1, 2]), 'components of a type')
  end subroutine

  subroutine numbers_of_any_kind()
    real(dp), parameter :: tenth = 0.1_dp
    complex(dp), pointer :: z(:)
    complex(dp) :: back(2), total
    call ferry_alloc(z, 2, device)
    call ferry_eval('z = a + b + c + d + e + f*g', z, 1, 2_int16, 4, 2_int64**40, 0.5, (0, 1), &
                    (2._dp, 3._dp))
    call ferry_copy(back, z)
    call check(all(back == cmplx(2._dp**40 + 4.5_dp, 2, dp)), 'literals of every kind')
    call ferry_eval('z = a*b; s = sum(z)*c', z, tenth, 2_int16, total, (0, 1))
    call check(total == cmplx(0, 4*tenth, dp), 'literals beside a variable that is written')
    call ferry_free(z)
  end subroutine

  subroutine sixteen_operands()
    real(sp), pointer :: x(:)
    real(sp) :: total
    type(ferry_scalar) :: r
    call ferry_alloc(x, 3, device)
    call ferry_copy(x, [1., 2., 8.])
    call ferry_eval('a = b + 2*c + d + e + f + g + h + i + j + k + l + m + n + o; p = sum(a)', &
                    x(:1), x(2), x(3:), 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, total)
    call check(total == 132, 'sixteen operands')
    r = ferry_ratio(x(3), x(2))
    call ferry_eval('a = b + c + d + e + f + g + h + i + j + k + l + m + n + o + p', &
                    x(:1), r, r, r, r, r, r, r, r, r, r, r, r, r, r, r)
    call ferry_copy(total, x(1))
    call check(total == 60, 'fifteen ratios')
    call ferry_free(x)
  end subroutine

  subroutine host_variables_as_targets()
    real(dp), pointer :: x(:)
    real(dp) :: back(4), total, low, scale
    real(sp) :: high
    call ferry_alloc(x, 4, device)
    call ferry_copy(x, [1._dp, 2._dp, 4._dp, 9._dp])
    total = -1
    scale = 8
    call ferry_stream_call(dawdle, stream=stream)
    call ferry_eval('s = sum(x); x = a*x/s; lo = minval(x); hi = maxval(x)', total, x, scale, low, &
                    high, stream=stream)
    call check(total == 16 .and. low == 0.5 .and. high == 4.5, 'variables are set on return')
    call ferry_copy(back, x)
    call check(all(back == [0.5, 1., 2., 4.5]), 'a later statement reads the new value')
    call ferry_eval('s += sum(x)', total, x, stream=stream)
    call check(total == 24, 'a variable accumulates')
    call ferry_eval('x *= s; s = sum(x)', x, total, stream=stream)
    call check(total == 192, 'an earlier statement reads the old value')
    call ferry_eval('s = sqrt(t + 1)', total, scale)
    call check(total == 3, 'a formula of numbers alone')
    call ferry_free(x)
  end subroutine

  subroutine pinned_targets_do_not_wait()
    real(dp), pointer :: x(:), pinned(:)
    call ferry_alloc(x, 4, device)
    call ferry_alloc(pinned, 4, device, FERRY_MEM_PINNED)
    call ferry_fill(x, 2)
    pinned = [0, 3, 0, -1]
    call close_gate(stream)
    call ferry_copy(pinned(4:4), pinned(1:1), stream=stream)
    call ferry_eval('s = sum(x); t = sum(x*a*s)', pinned(1), x, pinned(3), pinned(2), stream=stream)
    pinned(2) = 99
    call open_gate()
    call ferry_stream_sync(stream)
    call check(pinned(4) == 0, 'a pinned target is written in stream order')
    call check(all(pinned(:3) == [8, 99, 192]), 'and a pinned number that is only read is copied')
    call ferry_free(x)
    call ferry_free(pinned)
  end subroutine

  subroutine mapped_elements()
    complex(dp) :: psi(4, 2)
    real(dp) :: e(2), lengths(2), total
    psi(:, 1) = (0, 1)
    psi(:, 2) = 4
    e = -1
    call ferry_map(psi, device, FERRY_TO_DEVICE)
    call ferry_map(e, device, FERRY_TO_DEVICE)
    call start_counting()
    call ferry_eval('e(b) = sum(abs2(psi(i,b)))', e, psi, on=ferry_mapped(device), stream=stream)
    call ferry_eval('psi(i,b) = psi(i,b) / sqrt(e(b))', psi, e, on=ferry_mapped(device), &
                    stream=stream)
    call ferry_eval('v *= a*b; s = sum(imag(v))', psi(:, 1), e(2), 0.5, e(1), &
                    on=ferry_mapped(device), stream=stream)
    call ferry_stream_sync(stream)
    call ran_on_device(3, 2, 'mapped arrays')
    if (has_copies) call check(all(e == -1), 'the host copy is left alone')

    call ferry_eval('n(b) = sum(abs(psi(i,b))); s = sum(real(psi))', lengths, psi, total, &
                    on=ferry_mapped(device))
    call check(all(lengths == [64, 2]) .and. total == 2, 'results that are not mapped')
    call ferry_unmap(psi, device, FERRY_TO_HOST)
    call ferry_unmap(e, device, FERRY_TO_HOST)
    call check(all(psi(:, 1) == (0, 16)) .and. all(psi(:, 2) == 0.5) .and. all(e == [64, 64]), &
               'an element of a mapped array is its device copy')
  end subroutine

  subroutine mapped_results_and_ratios()
    real(dp) :: x(2), y(2), dots(6)
    integer :: at(2)
    type(ferry_place) :: on
    on = ferry_mapped(device)
    x = [3, 4]
    y = [7, 1]
    dots = -1
    at = 0
    call ferry_map(x, device, FERRY_TO_DEVICE)
    call ferry_map(y, device, FERRY_TO_DEVICE)
    call ferry_map(dots, device, FERRY_TO_DEVICE)
    call ferry_map(at, device, FERRY_TO_DEVICE)
    call start_counting()
    call ferry_dot(x, y, dots(1), on=on, stream=stream)
    call ferry_nrm2(x, dots(2:2), on=on, stream=stream)
    call ferry_axpy_sqnorm(ferry_ratio(dots(1), dots(2:2), -1, on=on), x, y, dots(3), on=on, &
                           stream=stream)
    call ferry_eval('x *= r', x, ferry_ratio(dots(2), on=on), on=on, stream=stream)
    call ferry_sum(x, dots(4), on=on, stream=stream)
    call ferry_asum(y, dots(5), on=on, stream=stream)
    call ferry_stream_sync(stream)
    call ran_on_device(6, 5, 'mapped results')

    call ferry_iamax(x, at(2), on=on)
    call check(at(2) == 2, 'iamax sets the host copy')
    if (has_copies) then
      call check(all(dots == -1), 'results leave the host copy alone')
      call ferry_scal(ferry_ratio(dots(2)), x, on=on)
      call ferry_scal((dots(2)), x, on=on)
      call ferry_update(x, device, FERRY_TO_HOST)
      call check(all(x == [-75, -100]), 'a ratio follows its call, and an expression is the host''s')
    end if
    call ferry_unmap(x, device, FERRY_NO_COPY)
    call ferry_unmap(y, device, FERRY_TO_HOST)
    call ferry_unmap(dots, device, FERRY_TO_HOST)
    call ferry_unmap(at, device, FERRY_TO_HOST)
    call check(all(y == [-8, -19]) .and. all(dots == [25, 5, 425, 35, 27, -1]), 'mapped results')
    call check(all(at == [0, 2]), 'iamax sets the device copy too')
  end subroutine

  subroutine other_places()
    real(sp), target :: host(3)
    real(sp), pointer :: foreign(:), unified(:), on_device(:)
    real(sp) :: plain(2), total
    type(c_ptr) :: address
    host = [1, 2, 3]
    call ferry_map(host, device, FERRY_TO_DEVICE)
    call ferry_mapped_address(host, device, address)
    call c_f_pointer(address, foreign, [3])
    call ferry_eval('x = a*x*b + r; s = sum(x)', foreign(:2), 2, foreign(3:3), &
                    ferry_ratio(foreign(3), on=ferry_foreign(device)), total, on=ferry_foreign(device))
    call ferry_unmap(host, device, FERRY_TO_HOST)
    call check(all(host == [9, 15, 3]) .and. total == 24, 'a foreign array')

    call ferry_alloc(unified, 3, device, FERRY_MEM_UNIFIED)
    call ferry_alloc(on_device, 2, device)
    unified = [1, 2, 10]
    call ferry_eval('y = a*x', plain, unified(3), unified(:2))
    call start_counting()
    call ferry_eval('y = a*x', on_device, unified(3), unified(:2))
    call ferry_eval('x *= 2', unified)
    call ran_on_device(2, 0, 'unified arrays')
    call ferry_eval('s = sum(x*y)', total, unified(:2), on_device)
    call check(all(plain == [10, 20]) .and. total == 100, 'unified with either side')
    call ferry_free(unified)
    call ferry_free(on_device)
  end subroutine

  subroutine explanations()
    character(:), allocatable :: text
    real(dp) :: x(3), total
    integer :: i
    x = 1
    total = -1
    call ferry_eval_explain('x *= a; s = sum(x); x /= s', x, 2, total, text=text)
    call check(count([(text(i:i) == new_line(text), i=1, len(text) - 1)]) == 1, 'two passes: '//text)
    call check(all(x == 1) .and. total == -1, 'an explanation runs nothing')
    call ferry_eval_explain(repeat('s = sum(x); x /= s;', 20)//'s = sum(x)', total, x, text=text)
    call check(count([(text(i:i) == new_line(text), i=1, len(text) - 1)]) >= 20, 'a long one is whole')
    call ferry_eval_explain('x = ', x, text=text, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_eval_explain: ')
    call check(len(text) == 0, 'a refusal explains nothing')
  end subroutine

  subroutine bad_calls()
    real(dp), pointer :: own(:)
    real(dp), allocatable :: freed(:)
    real(dp) :: x(3), total
    character(17000) :: padded
    integer :: whole
    x = 1
    total = 7
    call ferry_eval('x = a*)', x, 2, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'column 7')
    call check(index(ferry_last_error(), 'ferry_eval: ') == 1, 'the message names the call')
    call ferry_eval('x = alpha*beta', x, 2, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'beta')
    call ferry_eval('s = sum(x); x = y', total, x, [1._dp, 2._dp], stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_eval: ')
    call ferry_eval('x = a', x, (0, 1), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'real')
    call ferry_eval('s = sum(x*a)', total, x, (0, 1), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'real')
    call ferry_eval('whole = sum(x)', whole, x, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'whole')
    call ferry_eval('x = y', x(:2), x(2:), stat=stat)
    call refused(FERRY_ERR_OVERLAP, 'ferry_eval: ')
    allocate (freed(3))
    deallocate (freed)
    call ferry_eval('x = y + a', x, freed, 1, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'operand 2 is absent, not allocated or not associated')
    call ferry_eval('x = a', x, .true., stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'operand 2 has a type that Ferry does not take')
    call ferry_eval('x = 2', x, stream, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, '`stream` need their keywords')
    call ferry_eval('x = 2'//c_null_char//'; x = 3', x, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'null character at column 6')
    call ferry_eval('x = 2'//repeat(' ', 16379)//';', x, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'the formula has 16385 bytes')
    call ferry_alloc(own, 1, device)
    call ferry_eval('y = 0; ratio = sum(y)', own, ferry_ratio(own(1)), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ratio')
    call ferry_free(own)
    call check(all(x == 1) .and. total == 7, 'a refused formula changes nothing')

    padded = 'x = 2'//repeat(' ', 16378)//';'
    call ferry_eval(padded, x)
    call check(all(x == 2), 'trailing blanks do not count')
  end subroutine

  subroutine the_wrong_copy_is_never_used()
    real(dp), pointer :: own(:)
    real(dp) :: mapped(2), plain(2), total
    type(ferry_scalar) :: ratio
    mapped = 1
    plain = 5
    call ferry_alloc(own, 2, device)
    call ferry_map(mapped, device, FERRY_TO_DEVICE)
    call ferry_eval('x = 2', mapped, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'operand 1 is mapped to device 0; say which copy')
    call ferry_eval('x = a', own, mapped(1), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'operand 2 is mapped, so it has two copies')
    call ferry_eval('s = sum(x)', mapped(1), own, on=ferry_foreign(device), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'operand 1 is mapped, so it has two copies')
    call ferry_scal(ferry_ratio(mapped(1)), own, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha is mapped, so it has two copies')
    ratio = ferry_ratio(plain(1), on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_NOT_MAPPED, 'ferry_ratio: numerator is not mapped to device 0')

    call ferry_eval('x = 2', plain, on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_NOT_MAPPED, 'operand 1 is not mapped to device 0')
    call ferry_eval('x = 2', plain, on=ferry_mapped(99), stat=stat)
    call refused(FERRY_ERR_DEVICE, '99')
    call ferry_eval('y = x', own, 2*mapped, on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_NOT_MAPPED, 'operand 2 is not mapped to device 0')
    call ferry_eval('y = x', plain, mapped, on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_DEVICE, 'y is on the host')
    call ferry_eval('y = 0; s = sum(x)', own, total, plain, on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_NOT_MAPPED, 'operand 3 is not mapped to device 0')
    call ferry_eval('y = x', own, plain, stat=stat)
    call refused(FERRY_ERR_DEVICE, 'host')

    call ferry_eval('y = a*y; s = sum(y)', plain, mapped(1), mapped(2), on=FERRY_ON_HOST)
    call ferry_sum(plain(:1), mapped(1), on=FERRY_ON_HOST)
    call check(all(mapped == [5, 10]), 'FERRY_ON_HOST means the host copy')
    call ferry_unmap(mapped, device, FERRY_TO_HOST)
    call check(all(mapped == 1), 'and leaves the device copy alone')
    call ferry_free(own)
  end subroutine

  subroutine gemv_on_sections()
    complex(dp), pointer :: a(:, :), v(:, :)
    complex(sp), pointer :: c(:, :)
    complex(dp) :: model(8, 5), vectors(4, 4), back(4, 4), part(4, 3)
    complex(sp) :: single(2, 4)
    model = reshape(whole_numbers(40), shape(model))
    vectors = reshape(whole_numbers(16), shape(vectors))
    part = model(8:1:-2, 2:4)
    call ferry_alloc(a, shape(model), device)
    call ferry_alloc(v, shape(vectors), device)
    call ferry_copy(a, model)
    call ferry_copy(v, vectors)
    call start_counting()
    call ferry_gemv('N', (1, 2), a(8:1:-2, 2:4), v(:3, 1), 3, v(4:1:-1, 2), stream=stream)
    call ferry_gemv('t', -1, a(8:1:-2, 2:4), v(:, 1), (0, 1), v(:3, 3), stream=stream)
    call ferry_gemv('Conjugate', 2., a(8:1:-2, 2:4), v(:, 1), 1, v(2:, 4), stream=stream)
    call ferry_stream_sync(stream)
    call ran_on_device(3, 3, 'GEMV')
    vectors(4:1:-1, 2) = (1, 2)*matmul(part, vectors(:3, 1)) + 3*vectors(4:1:-1, 2)
    vectors(:3, 3) = -matmul(vectors(:, 1), part) + (0, 1)*vectors(:3, 3)
    vectors(2:, 4) = 2*matmul(vectors(:, 1), conjg(part)) + vectors(2:, 4)
    call ferry_copy(back, v)
    call check(all(back == vectors), 'GEMV, plain, transposed and conjugated')

    single = cmplx(model(:2, :4), kind=sp)
    call ferry_alloc(c, shape(single), device)
    call ferry_copy(c, single)
    call ferry_gemv('c', 1, c(:, :2), c(:, 3), 0, c(:, 4))
    call ferry_copy(single, c)
    call check(all(single(:, 4) == matmul(model(:2, 3), conjg(model(:2, :2)))), 'single complex')
    call ferry_free(a)
    call ferry_free(v)
    call ferry_free(c)
  end subroutine

  subroutine gemv_factors_and_refusals()
    use, intrinsic :: ieee_arithmetic
    real(sp) :: a(2, 3), x(3), y(2), factors(2)
    real(dp) :: d(2, 2), z(2)
    a = reshape([1, 2, 3, 4, 5, 6], shape(a))
    x = [1, 0, -2]
    y = ieee_value(y, ieee_quiet_nan)
    call ferry_gemv('n', 2, a, x, 0, y)
    call check(all(y == [-18, -20]), 'with beta = 0, a NaN in y does not count')
    x(2) = ieee_value(x(2), ieee_quiet_nan)
    call ferry_gemv('n', 0, a, x, 0.5, y)
    call check(all(y == [-9, -10]), 'nor with alpha = 0 one in x')
    call ferry_gemv('n', 1, a(:, 1:0), x(1:0), -1, y)
    call check(all(y == [9, 10]), 'a matrix of no columns')
    factors = [6, 2]
    call ferry_gemv('T', ferry_ratio(factors(1), factors(2), on=FERRY_ON_HOST), a, y, 0, x)
    call check(all(x == 3*matmul(y, a)), 'a ratio as a factor')
    d = 1
    call ferry_gemv('C', 0.1_dp, d, [1._dp, 1._dp], 0, z)
    call check(all(z == 0.2_dp), 'doubles, where C is T')

    call ferry_gemv('H', 1, a, x, 0, y, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, "ferry_gemv: trans is 'H', but must be")
    call ferry_gemv('', 1, a, x, 0, y, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, "trans is ' '")
    call ferry_gemv('T', 1, a, x, 0, y, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, "trans = 'T': a is [2, 3], x is [3], and y is [2]")
    call ferry_gemv('N', 1, a, x, 0, z, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'a is real(real32), and y is real(real64)')
    call ferry_gemv('N', (0, 1), a, x, 0, y, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha is (0, 1)')
    call ferry_gemv('N', 1, a, x, 0, x(:2), stat=stat)
    call refused(FERRY_ERR_OVERLAP, 'ferry_gemv: ')
  end subroutine

  subroutine names_have_no_case()
    real(dp) :: a(2, 3), x(3), y(2), total
    a = reshape([1, 2, 3, 4, 5, 6], shape(a))
    x = [1, 10, 100]
    call ferry_eval('y(i) = sum(A(I,j)*x(J))', y, a, x)
    call check(all(y == matmul(a, x)), 'indices in either case')
    call ferry_eval('X = x + Alpha*X; S = sum(x)/ALPHA', x, 2, total)
    call check(all(x == [3, 30, 300]) .and. total == 166.5, 'operands in either case')
    call ferry_eval('y(i) = sum(a(i,j)*x(j)) + sum(b(i,k))', y, a, x, a(:, :2))
    call check(all(y == matmul(a, x) + sum(a(:, :2), 2)), 'two sums')
    call ferry_eval('x = a + A', x, 1, 2, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, '2 names')
    call ferry_eval('s = sum(DEXP(x))', total, x, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'no function dexp')
  end subroutine

  subroutine positions_and_subscripts_count_from_1()
    real(dp) :: x(0:2), y(3)
    integer :: c(3)
    call ferry_eval('x(i) = 10*i', x)
    call check(all(x == [10, 20, 30]), 'an index as a number')
    c = [3, 1, 3]
    call ferry_eval('y(i) = x(c(i)) + floor(EXP(i/2))', y, x, c)
    call check(all(y == [31, 12, 34]), 'an indirect subscript')
    c(2) = 0
    call ferry_eval('y(i) = x(c(i))', y, x, c, stat=stat)
    call refused(FERRY_ERR_INDEX, 'an indirect subscript')
  end subroutine

  subroutine there_may_be_32_operands()
    real(dp) :: x(2), last(2)
    character(300) :: formula
    integer :: i
    write (formula, '(a, 30(a, i0), a)') 'x = 0', ('+a', i, i=1, 30), '; last = 2*x'
    call ferry_eval(formula, x, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, &
                    20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, last)
    call check(all(x == 465) .and. all(last == 930), '32 operands')
  end subroutine

  subroutine characters_are_not_numbers()
    real(dp) :: x(2), a(2, 2)
    integer(int8) :: bytes(2)
    character(4) :: word
    x = 1
    a = 1
    word = 'T'
    call ferry_scal('N', x, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha')
    call ferry_scal(word, x, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha')
    call ferry_gemv('N', trim(word), a, a(:, 1), 0, x, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha')
    call ferry_fill(x, 'zero', stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'value')
    call ferry_eval('x = a', x, '2', stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'operand 2')
    call ferry_scal(char(200), x, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'alpha')
    call ferry_eval('x = a', x, new_line('a'), stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'operand 2')
    call check(all(x == 1), 'no character was used')
    call ferry_fill(bytes, 78_int8)
    call check(all(bytes == 78), 'bytes are still filled')
  end subroutine

  subroutine constants_are_not_written()
    real(dp), parameter :: fixed(3) = [1, 2, 3]
    real(dp) :: x(3), total
    call ferry_eval('x = a*y; s = sum(x)', x, 2, fixed, total)
    call check(total == 12, 'constants are read')
    if (index(compiler_version(), 'GCC') == 0) return ! flang passes a copy, as if of a variable
    x = 0
    call ferry_eval('x = 1; s = sum(x)', x, 0.0_dp, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'writes operand 2')
    call ferry_eval('x = a'//new_line('')//'y = x', x, 2, fixed, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'writes operand 3')
    call check(all(x == 0), 'nothing was written')
  end subroutine

  subroutine a_null_source_is_not_absent()
    complex(dp) :: z(2)
    complex(dp), pointer :: nowhere(:)
    complex(dp), allocatable :: unallocated(:)
    z = (1, 2)
    allocate (nowhere(2), unallocated(2))
    deallocate (nowhere, unallocated)
    call ferry_conj(z, nowhere, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'src is not allocated or not associated')
    call ferry_conj(z, unallocated, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'src is not allocated or not associated')
    call check(all(z == (1, 2)), 'nothing was conjugated')
    call ferry_conj(z, range1=[2, 2], stat=stat)
    call check(all(z == [(1, 2), (1, -2)]), 'in place without a source')
  end subroutine

  subroutine scatter_adds()
    complex(dp) :: bins(2, 0:2), terms(2, 4), wanted(2, 0:2)
    integer :: bin_of(4), i
    bins = 1
    terms = reshape(whole_numbers(8), shape(terms))
    bin_of = [2, 0, 2, 2]
    wanted = bins
    do i = 1, 4
      wanted(:, bin_of(i)) = wanted(:, bin_of(i)) + (0, 2)*conjg(terms(:, i))
    end do
    wanted(1, 1) = wanted(1, 1) + sum(terms(2, 3:))
    call ferry_map(bins, device, FERRY_TO_DEVICE)
    call ferry_map(terms, device, FERRY_TO_DEVICE)
    call ferry_map(bin_of, device, FERRY_TO_DEVICE)
    call ferry_scatter_add(bins, terms, bin_of, dim=2, lbound=0, alpha=(0, 2), flags=FERRY_CONJ_X, &
                           on=ferry_mapped(device), stream=stream)
    call ferry_scatter_add(bins(1, :), terms(2, 3:), bin_of(3:), on=ferry_mapped(device), &
                           stream=stream)
    call ferry_stream_sync(stream)
    if (has_copies) call check(all(bins == 1), 'it adds on the device')
    call ferry_scatter_add(bins, terms, bin_of, dim=2, on=ferry_mapped(device), stat=stat)
    call refused(FERRY_ERR_INDEX, 'ferry_scatter_add')
    call ferry_unmap(bins, device, FERRY_TO_HOST)
    call ferry_unmap(terms, device, FERRY_NO_COPY)
    call ferry_unmap(bin_of, device, FERRY_NO_COPY)
    call check(all(bins == wanted), 'repeated indices add up')
  end subroutine
end program
