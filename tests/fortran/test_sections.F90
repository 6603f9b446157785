program test_sections
  use checks
  implicit none
  type(ferry_stream) :: streams(0:2)

  call start()
  call ferry_stream_create(streams(1), device, FERRY_STREAM_TASKS)
  call ferry_stream_create(streams(2), device, FERRY_STREAM_SHARED)

#define CONJUGATE(x) x
#define ELEMENT integer(int8)
#define FROM(z) int(z, int8)
#include "sections.fi"
#define ELEMENT integer(int16)
#define FROM(z) int(z, int16)
#include "sections.fi"
#define ELEMENT integer(int32)
#define FROM(z) int(z, int32)
#include "sections.fi"
#define ELEMENT integer(int64)
#define FROM(z) int(z, int64)
#include "sections.fi"
#define ELEMENT real(sp)
#define FROM(z) real(z, sp)
#include "sections.fi"
#define ELEMENT real(dp)
#define FROM(z) real(z, dp)
#include "sections.fi"
#undef CONJUGATE
#define CONJUGATE(x) conjg(x)
#define ELEMENT complex(sp)
#define FROM(z) cmplx(z, kind=sp)
#include "sections.fi"
#define ELEMENT complex(dp)
#define FROM(z) z
#include "sections.fi"

! gfortran copies these on the host.
#ifndef __GFORTRAN__
  block
    complex(dp), pointer :: z(:)
    complex(dp) :: back(3)
    call ferry_alloc(z, 3, device)
    call ferry_copy(z%re, [10._dp, 20._dp, 30._dp])
    call ferry_fill(z%im, -1)
    call ferry_axpy(1, z(1:2)%re, z(3:1:-2)%im)
    call ferry_copy(back, z)
    call check(all(back == [(10, 19), (20, -1), (30, 9)]), 'real and imaginary parts')
    call ferry_free(z)
  end block
#endif

  call ferry_stream_destroy(streams(1))
  call ferry_stream_destroy(streams(2))
  call finish()

contains

  ! Random triplets of `count` indices among the `n` from `lower`, forwards or backwards.
  subroutine pick(count, n, lower, first, last, step)
    integer, intent(in) :: count(3), n, lower(3)
    integer, intent(out) :: first(3), last(3), step(3)
    integer :: d, span
    do d = 1, 3
      step(d) = between(1, 2)
      span = (count(d) - 1)*step(d)
      first(d) = lower(d) + between(0, n - 1 - span)
      if (between(0, 1) == 1) then
        first(d) = first(d) + span
        step(d) = -step(d)
      end if
    end do
    last = first + (count - 1)*step
  end subroutine
end program
