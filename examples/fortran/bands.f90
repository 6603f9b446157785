! One step of a plane-wave code, without its FFTs: the structure factor, the density, its exchange
! term, H psi, a preconditioned step down the residual, and Gram-Schmidt. Formulas do it on the device,
! and array syntax checks it on the host.
program bands
  use, intrinsic :: iso_fortran_env
  use ferry
  use example_support
  implicit none

  integer, parameter :: dp = real64, side = 16, points = side**3
  real(dp), parameter :: cutoff = 30, step = 0.3_dp, tolerance = 1e-11_dp
  integer, parameter :: atoms = 8
  real(dp), parameter :: pi = acos(-1._dp)

  ! Host arrays, mapped to the device. The columns of psi are padded beyond its `waves` rows.
  complex(dp), allocatable :: psi(:, :)
  real(dp), allocatable :: potential(:), density(:), kinetic(:), preconditioner(:), energy(:)
  integer, allocatable :: point_of_wave(:)
  ! The waves' vectors, the atoms' places in units of the box, and what the two give.
  real(dp), allocatable :: vector(:, :), place(:, :)
  complex(dp), allocatable :: structure(:)
  real(dp) :: exchange, wanted_exchange

  complex(dp), allocatable :: wanted_psi(:, :)
  real(dp), allocatable :: wanted_density(:), wanted_energy(:)
  type(option) :: options(1)
  integer :: count = 64, waves, device, passed = 0, failed = 0

  options%name = 'bands'
  call read_options(options, [character(70) :: 'Usage: bands [OPTION...]', &
    'Takes one step of a plane-wave code with formulas, and checks it.', '', &
    '  [--bands] N    the number of bands, from 1 to 256 (64)'], .true.)
  if (size(options(1)%values) > 0) count = options(1)%values(1)
  if (count < 1 .or. count > 256) call usage_error('--bands must be from 1 to 256')
  device = choose_device()

  call set_up()
  print '(i0, a, i0, a, i0, a)', count, ' bands of ', waves, ' plane waves, in a box of ', points, &
    ' points'
  allocate (wanted_psi, source=psi)
  allocate (wanted_density, source=density)
  call step_in_array_syntax(wanted_psi(:waves, :), wanted_density, wanted_energy, wanted_exchange)
  call run_on_device()

  call compare('structure', abs(structure - sum(exp(cmplx(0, -2*pi*matmul(vector, place), dp)), 2)))
  call compare('exchange', [abs(exchange/wanted_exchange - 1)])
  call compare('density', abs(density - wanted_density)/wanted_density)
  call compare('energies', abs((energy - wanted_energy)/wanted_energy))
  call compare('bands', [abs(psi - wanted_psi)])
  call report(passed, failed)

contains

  ! The plane waves are the points of the reciprocal box that lie inside a sphere.
  subroutine set_up()
    real(dp), allocatable :: squares(:), parts(:, :, :)
    integer :: frequency(side), i, j, k
    frequency = [(modulo(i + side/2, side) - side/2, i=0, side - 1)]
    allocate (squares(points))
    squares(:) = [(((frequency(i)**2 + frequency(j)**2 + frequency(k)**2, i=1, side), j=1, side), &
                   k=1, side)]
    point_of_wave = pack([(i, i=1, points)], squares <= cutoff)
    waves = size(point_of_wave)
    kinetic = squares(point_of_wave)/2
    preconditioner = 1 + kinetic
    allocate (vector(waves, 3), place(3, atoms), structure(waves))
    do k = 1, 3
      vector(:, k) = frequency(mod((point_of_wave - 1)/side**(k - 1), side) + 1)
    end do

    allocate (parts(waves + 5, count, 2), potential(points), density(points), energy(count))
    call random_init(repeatable=.true., image_distinct=.false.)
    call random_number(parts)
    call random_number(potential)
    call random_number(place)
    psi = cmplx(parts(:, :, 1) - 0.5_dp, parts(:, :, 2) - 0.5_dp, dp)*sqrt(6._dp/waves)
    density = 1e-3_dp
  end subroutine

  subroutine run_on_device()
    type(ferry_stream) :: stream
    integer(int64) :: before, after
    real(dp) :: start
    call ferry_stream_create(stream, device, FERRY_STREAM_SHARED)
    call ferry_map(psi, device, FERRY_TO_DEVICE)
    call ferry_map(density, device, FERRY_TO_DEVICE)
    call ferry_map(energy, device, FERRY_NO_COPY)
    call ferry_map(potential, device, FERRY_TO_DEVICE)
    call ferry_map(kinetic, device, FERRY_TO_DEVICE)
    call ferry_map(preconditioner, device, FERRY_TO_DEVICE)
    call ferry_map(point_of_wave, device, FERRY_TO_DEVICE)
    call ferry_map(vector, device, FERRY_TO_DEVICE)
    call ferry_map(place, device, FERRY_TO_DEVICE)
    call ferry_map(structure, device, FERRY_NO_COPY)

    call ferry_counter_get(device, FERRY_COUNT_LAUNCHES, before)
    start = seconds_now()
    call ferry_eval('phase := v(g,1)*place(1,a) + v(g,2)*place(2,a) + v(g,3)*place(3,a);'// &
                    's(g) = sum(exp(cmplx(0, -2*pi*phase)))', &
                    vector, place, structure, pi, on=ferry_mapped(device), stream=stream)
    call descend(psi(:waves, :), ferry_mapped(device), stream)
    call orthonormalise(psi(:waves, :), ferry_mapped(device), stream)
    call ferry_stream_destroy(stream)
    call ferry_counter_get(device, FERRY_COUNT_LAUNCHES, after)
    print '(i0, a, f0.1, a)', after - before, ' launches in ', 1e3*(seconds_now() - start), ' ms'

    call ferry_unmap(psi, device, FERRY_TO_HOST)
    call ferry_unmap(density, device, FERRY_TO_HOST)
    call ferry_unmap(energy, device, FERRY_TO_HOST)
    call ferry_unmap(potential, device, FERRY_NO_COPY)
    call ferry_unmap(kinetic, device, FERRY_NO_COPY)
    call ferry_unmap(preconditioner, device, FERRY_NO_COPY)
    call ferry_unmap(point_of_wave, device, FERRY_NO_COPY)
    call ferry_unmap(vector, device, FERRY_NO_COPY)
    call ferry_unmap(place, device, FERRY_NO_COPY)
    call ferry_unmap(structure, device, FERRY_TO_HOST)
  end subroutine

  subroutine descend(psi, on, stream)
    complex(dp), intent(inout) :: psi(:, :)
    type(ferry_place), intent(in) :: on
    type(ferry_stream), intent(in) :: stream
    complex(dp), pointer, contiguous :: box(:, :), hpsi(:, :)
    call ferry_pool_alloc(box, [points, count], device, stream=stream)
    call ferry_pool_alloc(hpsi, shape(psi), device, stream=stream)

    call ferry_fill(box, 0, stream=stream)
    call ferry_scatter(box, psi, point_of_wave, on=on, stream=stream)
    ! Exchange is in the local-density approximation.
    call ferry_eval('with density, box, potential, exchange, pi;'// &
                    'density(r) += sum(abs2(box(r,b)));'// &
                    'vx := -(3/pi*density(r))**(1/3);'// &
                    'potential(r) += vx; exchange = 0.75*sum(density(r)*vx)', &
                    density, box, potential, exchange, pi, on=on, stream=stream)
    call ferry_eval('with hpsi, box, potential, point, kinetic, psi, e, step, preconditioner;'// &
                    'r := point(g); hpsi(g,b) = potential(r)*box(r,b) + kinetic(g)*psi(g,b);'// &
                    'e(b) = sum(real(conj(psi(g,b))*hpsi(g,b)));'// &
                    'psi(g,b) -= step*(hpsi(g,b) - e(b)*psi(g,b))/preconditioner(g)', &
                    hpsi, box, potential, point_of_wave, kinetic, psi, energy, step, preconditioner, &
                    on=on, stream=stream)

    call ferry_pool_free(box, stream)
    call ferry_pool_free(hpsi, stream)
  end subroutine

  ! Two passes a band. The bands are not normalised until the end, when all can be at once.
  subroutine orthonormalise(psi, on, stream)
    complex(dp), intent(inout) :: psi(:, :)
    type(ferry_place), intent(in) :: on
    type(ferry_stream), intent(in) :: stream
    complex(dp), pointer, contiguous :: overlaps(:)
    real(dp), pointer, contiguous :: lengths(:)
    integer :: b
    call ferry_pool_alloc(overlaps, count, device, stream=stream)
    call ferry_pool_alloc(lengths, count, device, stream=stream)

    do b = 2, count
      call ferry_eval('c(j) = sum(conj(earlier(g,j))*band(g))/sum(abs2(earlier(g,j)));'// &
                      'band(g) -= sum(earlier(g,j)*c(j))', &
                      overlaps(:b - 1), psi(:, :b - 1), psi(:, b), on=on, stream=stream)
    end do
    call ferry_eval('length(b) = sqrt(sum(abs2(psi(g,b)))); psi(g,b) /= length(b)', lengths, psi, &
                    on=on, stream=stream)

    call ferry_pool_free(overlaps, stream)
    call ferry_pool_free(lengths, stream)
  end subroutine

  subroutine step_in_array_syntax(psi, density, energy, exchange)
    complex(dp), intent(inout) :: psi(:, :)
    real(dp), intent(inout) :: density(:)
    real(dp), allocatable, intent(out) :: energy(:)
    real(dp), intent(out) :: exchange
    complex(dp), allocatable :: box(:), hpsi(:)
    real(dp), allocatable :: vx(:)
    integer :: b
    allocate (box(points), hpsi(waves), energy(count), vx(points))
    do b = 1, count
      box(:) = 0
      box(point_of_wave) = psi(:, b)
      density = density + abs(box)**2
    end do
    vx(:) = -(3/pi*density)**(1/3._dp)
    exchange = 0.75_dp*sum(density*vx)
    do b = 1, count
      hpsi(:) = (potential(point_of_wave) + vx(point_of_wave) + kinetic)*psi(:, b)
      energy(b) = real(dot_product(psi(:, b), hpsi))
      psi(:, b) = psi(:, b) - step*(hpsi - energy(b)*psi(:, b))/preconditioner
    end do
    do b = 1, count
      if (b > 1) psi(:, b) = psi(:, b) - &
        matmul(psi(:, :b - 1), conjg(matmul(conjg(psi(:, b)), psi(:, :b - 1))))
      psi(:, b) = psi(:, b)/norm2(abs(psi(:, b)))
    end do
  end subroutine

  subroutine compare(what, errors)
    character(*), intent(in) :: what
    real(dp), intent(in) :: errors(:)
    logical :: right
    right = all(errors <= tolerance) ! false for a NaN, which maxval would skip
    print '(a, t12, a, es8.1, 2x, a)', what, 'largest error', maxval(errors), &
      merge('passed', 'FAILED', right)
    passed = passed + merge(1, 0, right)
    failed = failed + merge(0, 1, right)
  end subroutine
end program
