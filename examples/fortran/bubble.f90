! A warm bubble rises in a dry atmosphere: the "thermal" case of miniWeather. Formulas do all the
! work, so the program has no kernel, and any Fortran compiler can build it.
program bubble
  use, intrinsic :: iso_fortran_env
  use ferry
  use example_support
  implicit none

  integer, parameter :: dp = real64
  real(dp), parameter :: pi = acos(-1._dp), g = 9.8_dp, cp = 1004, cv = 717, rd = 287, p0 = 1e5_dp
  real(dp), parameter :: gam = cp/cv, c0 = 27.5629410929725921_dp
  real(dp), parameter :: width = 20000, height = 10000

  ! A state has the four components rho', rho u, rho w and (rho theta)', and two layers of ghost
  ! cells. So its own cells are (3:nx+2, 3:nz+2, :). Face i of a flux is before cell i.
  real(dp), pointer, contiguous :: q(:, :, :), q1(:, :, :), q2(:, :, :), flux(:, :, :)
  ! The background's rho and rho theta at the cells' centres, and those and its pressure at the faces.
  real(dp), pointer, contiguous :: r(:), t(:), rf(:), tf(:), pf(:)

  type(option) :: options(2)
  integer :: nx = 100, nz = 50, seconds = 400, device, steps = 0, passed = 0, failed = 0
  integer(int64) :: before, after
  real(dp) :: dx, dz, dt, elapsed = 0, start, mass(2), energy(2)

  options%name = [character(10) :: 'cells', 'seconds']
  options(1)%most = 2
  call read_options(options, [character(70) :: 'Usage: bubble [OPTION...]', &
    'Lets a warm bubble rise, as miniWeather does, and checks it.', '', &
    '  [--cells] NXxNZ    the mesh (100x50)', &
    '  --seconds N        the time to simulate (400)'], .true.)
  if (size(options(1)%values) == 1) call usage_error('--cells needs two numbers, as in 100x50')
  if (size(options(1)%values) == 2) nx = options(1)%values(1)
  if (size(options(1)%values) == 2) nz = options(1)%values(2)
  if (size(options(2)%values) > 0) seconds = options(2)%values(1)
  if (min(nx, nz) < 2 .or. max(nx, nz) > 30000) call usage_error('--cells must be from 2 to 30000')
  if (seconds < 1) call usage_error('--seconds must be at least 1')
  device = choose_device()
  dx = width/nx
  dz = height/nz
  dt = 1.5_dp*min(dx, dz)/450

  call ferry_alloc(q, [nx + 4, nz + 4, 4], device)
  call ferry_alloc(q1, shape(q), device)
  call ferry_alloc(q2, shape(q), device)
  call ferry_alloc(flux, shape(q), device)
  call ferry_alloc(r, nz + 4, device)
  call ferry_alloc(t, nz + 4, device)
  call ferry_alloc(rf, nz + 4, device)
  call ferry_alloc(tf, nz + 4, device)
  call ferry_alloc(pf, nz + 4, device)
  call set_up()
  call measure(mass(1), energy(1))

  start = seconds_now()
  do while (seconds - elapsed > 1e-6_dp*dt)
    call ferry_counter_get(device, FERRY_COUNT_LAUNCHES, before)
    call sweep(mod(steps, 2) == 0, min(dt, seconds - elapsed))
    call sweep(mod(steps, 2) /= 0, min(dt, seconds - elapsed))
    call ferry_counter_get(device, FERRY_COUNT_LAUNCHES, after)
    steps = steps + 1
    elapsed = steps*dt
  end do
  print '(i0, a, i0, a, f0.3, a)', steps, ' steps of ', after - before, ' launches, ', &
    1e3*(seconds_now() - start)/steps, ' ms each'
  call measure(mass(2), energy(2))
  call check(mass(2)/mass(1) - 1, energy(2)/energy(1) - 1)

  call ferry_free(q)
  call ferry_free(q1)
  call ferry_free(q2)
  call ferry_free(flux)
  call ferry_free(r)
  call ferry_free(t)
  call ferry_free(rf)
  call ferry_free(tf)
  call ferry_free(pf)
  call report(passed, failed)

contains

  subroutine set_up()
    character(*), parameter :: background = &
      'theta := (p0*(1 - g*z/(300*cp))**(cp/rd)/c0)**(1/gam);'
    real(dp), pointer, contiguous :: point(:), weight(:)
    call ferry_eval('with r, t, rf, tf, pf, dz, p0, g, cp, rd, c0, gam;'// &
                    'z := (k - 2.5)*dz;'//background//'t(k) = theta; r(k) = theta/300;'// &
                    'z := (k - 3)*dz;'//background//'tf(k) = theta; rf(k) = theta/300;'// &
                    'pf(k) = c0*theta**gam', r, t, rf, tf, pf, dz, p0, g, cp, rd, c0, gam)

    ! A cell's mean, by Gauss-Legendre points.
    call ferry_alloc(point, 3, device)
    call ferry_alloc(weight, 3, device)
    call ferry_eval('point(a) = 0.5 + (a - 2)*sqrt(0.15); weight(a) = where(a == 2, 8, 5)/18', &
                    point, weight)
    call ferry_eval('q = 0; q1 = 0; q2 = 0', q, q1, q2)
    call ferry_eval('with q, point, weight, dx, dz, pi, p0, g, cp, rd, c0, gam;'// &
                    'x := (i - 3 + point(a))*dx; z := (k - 3 + point(b))*dz;'//background// &
                    'd := hypot(x - 10000, z - 2000)/2000;'// &
                    'q(i,k,4) = sum(weight(a)*weight(b)*where(d <= 1, theta/100*cos(pi*d/2)**2, 0))', &
                    q, point, weight, dx, dz, pi, p0, g, cp, rd, c0, gam)
    call ferry_free(point)
    call ferry_free(weight)
  end subroutine

  subroutine sweep(along_x, dt)
    logical, intent(in) :: along_x
    real(dp), intent(in) :: dt
    if (along_x) then
      call stage_along_x(q1, q, dt/3)
      call stage_along_x(q2, q1, dt/2)
      call stage_along_x(q, q2, dt)
    else
      call stage_along_z(q1, q, dt/3)
      call stage_along_z(q2, q1, dt/2)
      call stage_along_z(q, q2, dt)
    end if
  end subroutine

  ! new = q - tau * the divergence of the flux of s. That may be q itself, so neither has an intent.
  subroutine stage_along_x(new, s, tau)
    real(dp), pointer, contiguous, intent(in) :: new(:, :, :), s(:, :, :)
    real(dp), intent(in) :: tau
    call ferry_eval( &
      'with new, s, q, f, r, t, nx, nz, c0, gam, nu, rate;'// &
      'k = 3:nz+2; j = 1:2; s(j,k,m) = s(nx+j,k,m); s(nx+2+j,k,m) = s(2+j,k,m);'// &
      'i = 3:nx+3;'// &
      'rho := (7*(s(i-1,k,1) + s(i,k,1)) - s(i-2,k,1) - s(i+1,k,1))*(1/12) + r(k);'// &
      'ru  := (7*(s(i-1,k,2) + s(i,k,2)) - s(i-2,k,2) - s(i+1,k,2))*(1/12);'// &
      'rw  := (7*(s(i-1,k,3) + s(i,k,3)) - s(i-2,k,3) - s(i+1,k,3))*(1/12);'// &
      'rt  := (7*(s(i-1,k,4) + s(i,k,4)) - s(i-2,k,4) - s(i+1,k,4))*(1/12) + t(k);'// &
      'u := ru/rho;'// &
      'f(i,k,1) = nu*(s(i+1,k,1) - s(i-2,k,1) + 3*(s(i-1,k,1) - s(i,k,1))) + ru;'// &
      'f(i,k,2) = nu*(s(i+1,k,2) - s(i-2,k,2) + 3*(s(i-1,k,2) - s(i,k,2))) + ru*u + c0*rt**gam;'// &
      'f(i,k,3) = nu*(s(i+1,k,3) - s(i-2,k,3) + 3*(s(i-1,k,3) - s(i,k,3))) + rw*u;'// &
      'f(i,k,4) = nu*(s(i+1,k,4) - s(i-2,k,4) + 3*(s(i-1,k,4) - s(i,k,4))) + rt*u;'// &
      'i = 3:nx+2; new(i,k,m) = q(i,k,m) - rate*(f(i+1,k,m) - f(i,k,m))', &
      new, s, q, flux, r, t, nx, nz, c0, gam, 0.05_dp*dx/(16*tau), tau/dx)
  end subroutine

  subroutine stage_along_z(new, s, tau)
    real(dp), pointer, contiguous, intent(in) :: new(:, :, :), s(:, :, :)
    real(dp), intent(in) :: tau
    call ferry_eval( &
      'with new, s, q, f, r, rf, tf, pf, nx, nz, c0, gam, nu, rate, fall;'// &
      'i = 3:nx+2; j = 1:2;'// &
      's(i,j,1) = s(i,3,1); s(i,j,2) = s(i,3,2)*r(j)/r(3); s(i,j,3) = 0; s(i,j,4) = s(i,3,4);'// &
      'j = nz+3:nz+4;'// &
      's(i,j,1) = s(i,nz+2,1); s(i,j,2) = s(i,nz+2,2)*r(j)/r(nz+2); s(i,j,3) = 0;'// &
      's(i,j,4) = s(i,nz+2,4);'// &
      'k = 3:nz+3; inside := k > 3 .and. k < nz + 3;'// &
      'rho := (7*(s(i,k-1,1) + s(i,k,1)) - s(i,k-2,1) - s(i,k+1,1))*(1/12) + rf(k);'// &
      'ru  := (7*(s(i,k-1,2) + s(i,k,2)) - s(i,k-2,2) - s(i,k+1,2))*(1/12);'// &
      'rw  := (7*(s(i,k-1,3) + s(i,k,3)) - s(i,k-2,3) - s(i,k+1,3))*(inside/12);'// &
      'rt  := (7*(s(i,k-1,4) + s(i,k,4)) - s(i,k-2,4) - s(i,k+1,4))*(1/12) + tf(k);'// &
      'w := rw/rho; p := c0*rt**gam - pf(k);'// &
      'f(i,k,1) = nu*inside*(s(i,k+1,1) - s(i,k-2,1) + 3*(s(i,k-1,1) - s(i,k,1))) + rw;'// &
      'f(i,k,2) = nu*(s(i,k+1,2) - s(i,k-2,2) + 3*(s(i,k-1,2) - s(i,k,2))) + ru*w;'// &
      'f(i,k,3) = nu*(s(i,k+1,3) - s(i,k-2,3) + 3*(s(i,k-1,3) - s(i,k,3))) + rw*w + p;'// &
      'f(i,k,4) = nu*(s(i,k+1,4) - s(i,k-2,4) + 3*(s(i,k-1,4) - s(i,k,4))) + rt*w;'// &
      'k = 3:nz+2;'// &
      'new(i,k,1) = q(i,k,1) - rate*(f(i,k+1,1) - f(i,k,1));'// &
      'new(i,k,2) = q(i,k,2) - rate*(f(i,k+1,2) - f(i,k,2));'// &
      'new(i,k,3) = q(i,k,3) - rate*(f(i,k+1,3) - f(i,k,3)) - fall*s(i,k,1);'// &
      'new(i,k,4) = q(i,k,4) - rate*(f(i,k+1,4) - f(i,k,4))', &
      new, s, q, flux, r, rf, tf, pf, nx, nz, c0, gam, 0.05_dp*dz/(16*tau), tau/dz, tau*g)
  end subroutine

  subroutine measure(mass, energy)
    real(dp), intent(out) :: mass, energy
    call ferry_eval('with mass, energy, q, r, t, nx, nz, c0, gam, p0, cv, kappa;'// &
                    'i = 3:nx+2; k = 3:nz+2; rho := q(i,k,1) + r(k); rt := q(i,k,4) + t(k);'// &
                    'mass = sum(rho);'// &
                    'energy = sum((q(i,k,2)**2 + q(i,k,3)**2)/rho + cv*rt*(c0*rt**gam/p0)**kappa)', &
                    mass, energy, q, r, t, nx, nz, c0, gam, p0, cv, rd/cp)
  end subroutine

  ! Of the relative changes.
  subroutine check(mass, energy)
    real(dp), intent(in) :: mass, energy
    real(dp), parameter :: published = -4.141519e-5_dp
    call judge('Mass changed by  ', mass, abs(mass) < 1e-13_dp)
    if (nx == 100 .and. nz == 50 .and. seconds == 400) then
      call judge('Energy changed by', energy, abs(energy - published) < 1e-11_dp)
      print '(a, es14.6)', 'Published        ', published
    else
      call judge('Energy changed by', energy, abs(energy) < 1e-2_dp)
      print '(a)', 'No value is published for this case, so only conservation is checked'
    end if
  end subroutine

  subroutine judge(what, change, right)
    character(*), intent(in) :: what
    real(dp), intent(in) :: change
    logical, intent(in) :: right
    print '(a, es14.6, 2x, a)', what, change, merge('passed', 'FAILED', right)
    passed = passed + merge(1, 0, right)
    failed = failed + merge(0, 1, right)
  end subroutine
end program
