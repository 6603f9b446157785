! What is not a plain array of numbers: components, parts of complex numbers, and logicals. No call
! may move or change an argument that it does not write, whether it accepts or refuses it.
program test_arguments
  use, intrinsic :: iso_c_binding
  use checks
  implicit none
  type :: atom
    real(dp) :: mass, charge
    integer(int32) :: label
    logical :: fixed
  end type
  type(atom), allocatable, target :: p(:)
  type(atom), pointer :: q(:)
  real(dp), parameter :: charges(4) = [1, 2, 3, 4]
  integer(int64) :: bytes
  type(c_ptr) :: home

  call start()
  allocate (p(4))
  p%mass = 12
  p%charge = charges
  p%label = [4, 3, 2, 1]
  p%fixed = .false.
  q => p
  home = c_loc(p)
  call mappings()
  call bounds_from_zero()
  call counts_and_queries()
  call inputs()
  call outputs()
  call pointers()
  call complex_parts()
  call logicals()
  deallocate (p)
  call finish()

contains

  subroutine intact(what)
    character(*), intent(in) :: what
    call check(c_associated(c_loc(p), home) .and. c_associated(c_loc(q(1)), home) .and. &
               all(p%mass == 12 .and. p%charge == charges .and. q%label == [4, 3, 2, 1]), what)
  end subroutine

  subroutine mappings()
    real(dp), allocatable :: from_zero(:)
    real(dp), pointer :: pinned(:)
    type(c_ptr) :: address
    call ferry_map(p%charge, device, FERRY_TO_DEVICE, stat)
    call refused(FERRY_ERR_ARGUMENT, 'not contiguous')
    call ferry_map(q%label, FERRY_HOST, FERRY_NO_COPY, stat)
    call refused(FERRY_ERR_ARGUMENT, 'not contiguous')
    call ferry_map(p(2:)%fixed, device, FERRY_TO_DEVICE, stat)
    call refused(FERRY_ERR_ARGUMENT, 'not contiguous')
    call ferry_unmap(p%charge, device, FERRY_TO_HOST, stat)
    call ferry_update(q%charge, device, FERRY_TO_HOST, stat=stat)
    call ferry_mapped_address(p%charge, device, address, stat)
    call check(logical(ferry_is_mapped(p%charge, device)) .eqv. .not. has_copies, 'no mapping')
    call intact('refused mappings')

    allocate (from_zero(0:3), source=charges)
    call ferry_alloc(pinned, 4, device, FERRY_MEM_PINNED, lbound=0)
    call ferry_map(from_zero, device, FERRY_TO_DEVICE)
    call ferry_map(pinned, device, FERRY_NO_COPY)
    call ferry_map(p(2)%charge, device, FERRY_TO_DEVICE)
    call ferry_copy(pinned, from_zero, dst_on=ferry_mapped(device), src_on=ferry_mapped(device))
    call ferry_unmap(p(2)%charge, device, FERRY_TO_HOST)
    call ferry_unmap(pinned, device, FERRY_TO_HOST)
    call ferry_unmap(from_zero, device, FERRY_NO_COPY)
    call check(all(pinned == charges), 'arrays whose bounds start at 0 are mapped')
    call ferry_free(pinned)
  end subroutine

  ! gfortran's copies start at 0 too, and none of these may be taken for one.
  subroutine bounds_from_zero()
    type :: field
      real(dp), allocatable :: values(:, :)
      real(dp) :: fixed(0:3) = 0
    end type
    type(field), target :: f
    real(dp), pointer :: flat(:)
    allocate (f%values(0:1, 0:1), source=0.0_dp)
    flat(0:3) => f%values
    call ferry_map(f%values, device, FERRY_TO_DEVICE)
    call ferry_map(f%fixed, device, FERRY_TO_DEVICE)
    call ferry_unmap(f%fixed, device, FERRY_NO_COPY)
    call ferry_unmap(f%values, device, FERRY_NO_COPY)
    call ferry_map(flat, device, FERRY_TO_DEVICE)
    call check(logical(ferry_is_mapped(f%values, device)), 'a pointer from 0')
    call ferry_unmap(flat, device, FERRY_NO_COPY)
    associate (result => from_zero(f%fixed))
      call ferry_map(result, device, FERRY_TO_DEVICE)
    end associate
    call check(logical(ferry_is_mapped(f%fixed, device)), 'a named result from 0')
    call ferry_unmap(f%fixed, device, FERRY_NO_COPY)
    call map_dummies(flat, f%fixed, f%values)
  end subroutine

  function from_zero(array)
    real(dp), target :: array(:)
    real(dp), pointer :: from_zero(:)
    from_zero(0:) => array
  end function

  subroutine map_dummies(assumed, explicit, anything)
    real(dp) :: assumed(0:), explicit(0:3)
    type(*) :: anything(..)
    call ferry_map(assumed, device, FERRY_TO_DEVICE)
    call ferry_map(explicit, device, FERRY_TO_DEVICE)
    call ferry_map(anything, device, FERRY_TO_DEVICE)
    call ferry_unmap(assumed, device, FERRY_NO_COPY)
    call ferry_unmap(explicit, device, FERRY_NO_COPY)
    call check(logical(ferry_is_mapped(assumed, device)), 'dummy arguments from 0')
    call ferry_unmap(anything, device, FERRY_NO_COPY)
  end subroutine

  subroutine counts_and_queries()
    real(dp), pointer :: block(:, :, :, :)
    call ferry_pool_trim(device, FERRY_MEM_DEVICE, p%label, stat)
    call refused(FERRY_ERR_ARGUMENT, 'must be a scalar')
    call ferry_pool_set_limit(device, FERRY_MEM_DEVICE, q%label, stat)
    call refused(FERRY_ERR_ARGUMENT, 'must be a scalar')
    call ferry_pointer_get(p%charge, FERRY_POINTER_BYTES, bytes, stat)
    call ferry_pointer_set_label(q%charge, 'charges', stat)
    call ferry_alloc(block, p%label, device, lbound=q%label)
    call check(all(shape(block) == [4, 3, 2, 1] .and. lbound(block) == [4, 3, 2, 1]), 'a shape')
    call ferry_free(block)
    call intact('counts and queries')
  end subroutine

  subroutine inputs()
    real(dp) :: y(4), total
    real(sp) :: single(4)
    character(:), allocatable :: text
    call ferry_gather(y, p%charge, q%label)
    call ferry_axpy(2, q%charge, y)
    call check(all(y == [6, 7, 8, 9]), 'gather and AXPY from components')
    call ferry_dot(p%mass, p%charge, total)
    call ferry_convert(single, p%charge)
    call ferry_multiply(y, p%charge, q%mass)
    call check(total == 120 .and. all(single == charges .and. y == 12*charges), 'other inputs')
    call ferry_eval_explain('y = x', y, p%charge, text=text)
    call ferry_axpy(p%charge, q%charge, y, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'must be a scalar')
    call ferry_copy(p%charge, q%label, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'the types differ')
    call ferry_eval('x = ', p%charge, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_eval')
    call intact('components as inputs')
  end subroutine

  subroutine outputs()
    call ferry_fill(p%fixed, .true., range1=[2, 3])
    call ferry_swap(p%mass, q%charge)
    call check(all(p%mass == charges .and. p%charge == 12), 'a swap of components')
    call ferry_eval('c = m; m = 12', p%charge, p%mass)
    call check(all(p%fixed .eqv. [.false., .true., .true., .false.]), 'a fill of a component')
    call intact('components as outputs')
  end subroutine

  subroutine pointers()
    real(dp), pointer :: part(:), block(:)
    real(dp) :: y(4)
    part(0:) => p%charge
    call ferry_free(part, stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_free')
    call ferry_pool_free(part, FERRY_NOW, stat)
    call refused(FERRY_ERR_ARGUMENT, 'ferry_pool_free')
    call ferry_map(part, device, FERRY_TO_DEVICE, stat)
    call refused(FERRY_ERR_ARGUMENT, 'not contiguous')
    call ferry_copy(y, part)
    call check(lbound(part, 1) == 0 .and. all(part == charges .and. y == charges), 'a pointer')
    call intact('a pointer to a component')

    call ferry_alloc(block, 4, device, FERRY_MEM_PINNED)
    block = charges
    part => block(4:1:-2)
    call ferry_free(part, stat)
    call refused(FERRY_ERR_ARGUMENT, 'section')
    call check(all(part == [4, 2]), 'a pointer to a section')
    call ferry_free(block)
  end subroutine

  subroutine complex_parts()
    complex(dp), allocatable :: z(:)
    real(dp) :: total
    allocate (z(2), source=(1.0_dp, 2.0_dp))
    call ferry_map(z%re, device, FERRY_TO_DEVICE, stat)
    call refused(FERRY_ERR_ARGUMENT, 'not contiguous')
    call ferry_pool_trim(device, FERRY_MEM_DEVICE, z%re, stat)
    call refused(FERRY_ERR_ARGUMENT, 'must be a scalar')
    call ferry_sum(z%re, total)
    call ferry_fill(z%re, 5)
    call check(total == 2 .and. all(z == (5, 2)), 'real parts')
  end subroutine

  subroutine logicals()
    logical :: mask(2)
    logical(c_bool) :: small(2)
    integer :: numbers(2)
#define KIND 1
#include "logicals.fi"
#define KIND 2
#include "logicals.fi"
#define KIND 4
#include "logicals.fi"
#define KIND 8
#include "logicals.fi"
#ifdef __GFC_INT_16__
#define KIND 16
#include "logicals.fi"
#endif
    mask = .true.
    call ferry_copy(numbers, mask, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is integer(int32), and src is logical(4)')
    call ferry_copy(small, mask, stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'dst is logical(1), and src is logical(4)')
    call ferry_fill(numbers, .true., stat=stat)
    call refused(FERRY_ERR_ARGUMENT, 'it is logical')
  end subroutine
end program
