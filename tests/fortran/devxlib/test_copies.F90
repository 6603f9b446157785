! The module devxlib: maps, copies, fills and conjugates.
program test_copies
  use checks
  use devxlib
  implicit none
  type :: fields
    complex(dp), allocatable :: psi(:, :)
    real(sp), pointer :: rho(:) => null()
    character(3), allocatable :: names(:)
  end type

  call start()
  call types_and_ranks()
  call what_is_mapped()
  call boxes()
  call components_and_pointers()
  call finish()

contains

  subroutine types_and_ranks()
    integer :: i
#define ELEMENT real(sp)
#define VALUE(n) real(n, sp)
#define SAME(x,y) x == y
#define CONJUGATE(x) x
#define AXES :
#define OTHER_AXES
#define OTHER_EXTENTS
#include "case.fi"

#define ELEMENT complex(dp)
#define VALUE(n) cmplx(n, -n, dp)
#define SAME(x,y) x == y
#define CONJUGATE(x) conjg(x)
#define AXES :, :
#define OTHER_AXES , :
#define OTHER_EXTENTS , 3
#include "case.fi"

#define ELEMENT integer(int64)
#define VALUE(n) int(n, int64)
#define SAME(x,y) x == y
#define CONJUGATE(x) x
#define AXES :, :, :
#define OTHER_AXES , :, :
#define OTHER_EXTENTS , 3, 2
#include "case.fi"

#define ELEMENT logical
#define VALUE(n) (mod(n, 3) > 0)
#define SAME(x,y) x .eqv. y
#define CONJUGATE(x) x
#define AXES :, :, :, :
#define OTHER_AXES , :, :, :
#define OTHER_EXTENTS , 3, 2, 1
#include "case.fi"

#define ELEMENT real(dp)
#define VALUE(n) real(n, dp)
#define SAME(x,y) x == y
#define CONJUGATE(x) x
#define AXES :, :, :, :, :
#define OTHER_AXES , :, :, :, :
#define OTHER_EXTENTS , 3, 2, 1, 2
#include "case.fi"

#define ELEMENT complex(sp)
#define VALUE(n) cmplx(n, 2*n, sp)
#define SAME(x,y) x == y
#define CONJUGATE(x) conjg(x)
#define AXES :, :, :, :, :, :
#define OTHER_AXES , :, :, :, :, :
#define OTHER_EXTENTS , 3, 2, 1, 2, 2
#include "case.fi"
  end subroutine

  subroutine what_is_mapped()
    real(dp), allocatable :: never(:, :), empty(:), a(:, :)
    logical, allocatable :: flags(:)
    type(fields), allocatable :: several(:)
    integer, pointer :: null_pointer(:), memory(:)
    type(fields) :: f
    integer :: plain(5), ierr

    nullify (null_pointer)
    allocate (empty(0), a(0:3, 0:2), flags(7), several(2), f%names(2))
    call ferry_alloc(memory, 3, device)
    call check(.not. any([devxlib_mapped(never), devxlib_mapped(empty), devxlib_mapped(a), &
                          devxlib_mapped(flags), devxlib_mapped(null_pointer), devxlib_mapped(plain), &
                          devxlib_mapped(f%psi), devxlib_mapped(f%rho), devxlib_mapped(f%names), &
                          devxlib_mapped(several), devxlib_mapped(several(2)%psi), &
                          devxlib_mapped(memory), devxlib_mapped(plain(1))]), 'nothing is mapped at first')
    call ferry_free(memory)

    call mark()
    call devxlib_map(never)
    call devxlib_map(empty)
    call devxlib_map(a)
    call devxlib_map(flags)
    call devxlib_map(plain)
    call check(all([devxlib_mapped(a), devxlib_mapped(a(2, :)), devxlib_mapped(flags), &
                    devxlib_mapped(plain)]), 'mapped after a map')
    call check(.not. any([devxlib_mapped(never), devxlib_mapped(empty), devxlib_mapped(a(1:0, :))]), &
               'but not without elements')
    call devxlib_map(a)
    call devxlib_unmap(a, ierr)
    call check(devxlib_mapped(a), 'maps nest')
    call devxlib_unmap(a, ierr=ierr)
    call check(ierr == 0, 'an unmap succeeds')
    call devxlib_unmap(flags)
    call devxlib_unmap(plain)
    call check(.not. any([devxlib_mapped(a), devxlib_mapped(flags), devxlib_mapped(plain)]), 'unmapped')
    call check(counted(launches=0, transfers=0), 'maps move nothing')

    call devxlib_unmap(a)
    call devxlib_unmap(a, ierr)
    call check(ierr == 0, 'one unmap too many is no failure')
    call devxlib_unmap(never, ierr)
    call check(ierr == 0, 'an unallocated array needs no unmap')
    call devxlib_unmap(empty, ierr)
    call check(ierr == 0, 'nor does an empty one')
    deallocate (a)
    call check(.not. devxlib_mapped(a), 'deallocated')
  end subroutine

  subroutine boxes()
    integer :: a(0:4, -2:1, 2, 3:5), wanted(0:4, -2:1, 2, 3:5), source(0:4, -2:1, 2, 3:5)
    integer :: padded(7, 4), narrow(5, 3), i

    source = reshape([(i, i=1, size(a))], shape(a))
    a = -1
    wanted = -1
    call devxlib_map(a)
    call devxlib_memcpy_h2d(a, a)
    call devxlib_memcpy_h2d(a, source, [1, 3], 0, [-1, 0], -2, [2, 2], 1, [4, 5], 3)
    wanted(1:3, -1:0, 2, 4:5) = source(1:3, -1:0, 2, 4:5)
    call devxlib_memset_d(a, 9, range4=[3, 3], lbound4=3, lbound1=0, range2=[1, 1])
    wanted(:, -2, :, 3) = 9
    call devxlib_memcpy_d2d(a(:, 1, :, :), a(:, 0, :, :))
    wanted(:, 1, :, :) = wanted(:, 0, :, :)
    call mark()
    call devxlib_memcpy_d2d(a, a)
    call devxlib_memset_d(a, 5, range2=[3, 2])
    call check(counted(launches=0, transfers=0), 'a copy to itself and an empty box cost nothing')
    call devxlib_memcpy_d2h(a, a)
    call check(all(a == wanted), 'boxes')
    a = 0
    call devxlib_memcpy_d2h(a(4:0:-2, :, 2, 4), a(4:0:-2, :, 2, 4))
    call check(.not. has_copies .or. (all(a(::2, :, 2, 4) == wanted(::2, :, 2, 4)) .and. &
                                          count(a /= 0) == 12), 'a section of one array')
    call devxlib_unmap(a)

    padded = reshape([(i, i=1, 28)], [7, 4])
    call devxlib_map(narrow)
    call devxlib_memcpy_h2d(narrow, padded, lbound1=0)
    call devxlib_memcpy_d2h(narrow, narrow)
    call check(all(narrow == padded(:5, :3)), 'a larger source')
    call devxlib_unmap(narrow)
  end subroutine

  subroutine components_and_pointers()
    type(fields), allocatable, target :: f(:)
    complex(dp), pointer :: bands(:, :), band(:)
    complex(dp) :: back(0:5, 0:3)

    allocate (f(2))
    allocate (f(2)%psi(0:5, 0:3), f(2)%rho(0:2))
    call devxlib_map(f(2)%psi)
    call devxlib_map(f(2)%rho)
    bands => f(2)%psi
    band(0:) => f(2)%psi(2, :)
    call check(all([devxlib_mapped(bands), devxlib_mapped(band)]), 'pointers to a mapped array')
    call devxlib_map(bands)
    call devxlib_unmap(bands)
    call mark()
    call devxlib_memset_d(f(2)%psi, (1._sp, 2._sp))
    call devxlib_conjg_d(band, range1=[1, 2], lbound1=0)
    call devxlib_memset_d(bands(:, 3), val=7._dp)
    call devxlib_memset_d(f(2)%rho, 0.5_dp)
    call upload_column(bands(:, 0))
    call devxlib_memcpy_d2h(back, bands)
    call devxlib_memcpy_d2h(f(2)%rho, f(2)%rho)
    call check(counted(launches=4, transfers=3), 'components are on the device')
    call check(all(back(2, 1:2) == (1, -2)) .and. all(back(:, 3) == 7) .and. all(back(:, 0) == (0, 3)) &
               .and. count(back == (1, 2)) == 10 .and. all(f(2)%rho == 0.5), 'components')
    call devxlib_unmap(f(2)%psi)
    call devxlib_unmap(f(2)%rho)
    call check(.not. devxlib_mapped(bands), 'a pointer to an unmapped array')
    deallocate (f(2)%rho)
  end subroutine

  !> Only the device copy changes, so the array may be an input.
  subroutine upload_column(column)
    complex(dp), intent(in) :: column(6)
    call devxlib_memcpy_h2d(column, spread((0._dp, 3._dp), 1, 6))
  end subroutine
end program
