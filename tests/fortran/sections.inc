! A template. ELEMENT is a type, and FROM(z) converts a complex(dp) to it.
!
! Random sections of device arrays against the same assignments on host arrays. The strict device
! faults if the compiler reads a device array to make a temporary.
block
  integer, parameter :: n = 7
  ELEMENT, pointer :: a(:, :, :), b(:, :, :)
  ELEMENT :: host_a(-3:n - 4, n, 0:n - 1), host_b(n, n, n), back(n, n, n), other(n, n, n)
  complex(dp) :: z
  integer :: trial, i, count(3), p(3), q(3), s(3), u(3), v(3), t(3)
  type(ferry_stream) :: stream

  call ferry_alloc(a, shape(host_a), device, lbound=lbound(host_a))
  call ferry_alloc(b, shape(host_b), device)
  do trial = 1, 60
    stream = streams(mod(trial, 3))
    host_a = reshape([(FROM(cmplx(between(-99, 99), i, dp)), i=1, n**3)], shape(host_a))
    host_b = reshape([(FROM(cmplx(between(-99, 99), -i, dp)), i=1, n**3)], shape(host_b))
    other = host_a
    call ferry_copy(a, host_a, stream=stream)
    call ferry_copy(b, host_b, stream=stream)

    count = [(between(1, 4), i=1, 3)]
    call pick(count, n, lbound(host_a), p, q, s)
    if (mod(trial, 7) == 5) count = count([3, 1, 2])
    call pick(count, n, [1, 1, 1], u, v, t)
#define OF_A (p(1):q(1):s(1),p(2):q(2):s(2),p(3):q(3):s(3))
#define OF_B (u(1):v(1):t(1),u(2):v(2):t(2),u(3):v(3):t(3))
    select case (mod(trial, 7))
    case (0)
      call ferry_copy(b OF_B, a OF_A, &
                      stream=stream)
      host_b OF_B = host_a OF_A
    case (1)
      call ferry_copy(b OF_B, host_a OF_A, &
                      stream=stream)
      host_b OF_B = host_a OF_A
    case (2)
      back = host_b
      call ferry_copy(back OF_B, a OF_A, &
                      stream=stream)
      host_b OF_B = host_a OF_A
      call ferry_copy(b, back, stream=stream)
    case (3)
      call ferry_conj(b OF_B, a OF_A, &
                      stream=stream)
      host_b OF_B = CONJUGATE(host_a OF_A)
    case (4)
      z = cmplx(between(-99, 99), 3, dp)
      call ferry_fill(b OF_B, FROM(z), stream=stream)
      host_b OF_B = FROM(z)
    case (5)
      call ferry_permute(b OF_B, a OF_A, &
                         [3, 1, 2], stream=stream)
      host_b OF_B = &
        reshape(host_a OF_A, count, order=[2, 3, 1])
    case (6)
      call ferry_copy(b(u(1), :, u(3)), a(:, p(2), p(3)), stream=stream)
      host_b(u(1), :, u(3)) = host_a(:, p(2), p(3))
      call ferry_conj(b(u(1), u(2), u(3)), stream=stream)
      host_b(u(1), u(2), u(3)) = CONJUGATE(host_b(u(1), u(2), u(3)))
    end select
    call ferry_copy(back, b, stream=stream)
    call check(all(back == host_b), 'the destination of a section')
    call ferry_copy(back, a, stream=stream)
    call check(all(back == other), 'the source of a section')
  end do
  call ferry_free(a)
  call ferry_free(b)
end block
#undef OF_A
#undef OF_B
#undef ELEMENT
#undef FROM
