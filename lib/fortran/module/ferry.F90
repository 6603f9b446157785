! Ferry for Fortran. docs/fortran.md is the manual.
!
! Arrays are assumed-type and assumed-rank, so one interface serves them all and a section arrives
! as a descriptor, never as a copy. The shim in lib/fortran turns descriptors into views.
module ferry
  use, intrinsic :: iso_c_binding
  implicit none
  private

#include "fortran/module/constants.fi"

  !> A queue of work. `handle` is the C pointer. One that was never created is FERRY_NOW.
  type, bind(C), public :: ferry_stream
    type(c_ptr) :: handle = c_null_ptr
  end type

  !> A mark in a stream. `handle` is the C pointer.
  type, bind(C), public :: ferry_event
    type(c_ptr) :: handle = c_null_ptr
  end type

  integer(c_int), parameter :: place_unstated = 0, place_mapped = 1, place_foreign = 2

  !> Where to find arrays that Ferry did not allocate; from ferry_mapped or ferry_foreign.
  type, bind(C), public :: ferry_place
    private
    integer(c_int) :: how = place_unstated, device = FERRY_HOST
  end type

  !> A factor that is read when the work runs; from ferry_ratio.
  type, bind(C), public :: ferry_scalar
    private
    integer(c_int64_t) :: tag = 0
    real(c_double) :: factor = 0
    type(c_ptr) :: parts(2) = c_null_ptr
    integer(c_int8_t) :: types(2) = 0
    integer(c_int16_t) :: how = 0
    integer(c_int32_t) :: device = 0
  end type

  type(ferry_stream), parameter, public :: FERRY_NOW = ferry_stream(c_null_ptr)
  type(ferry_place), parameter, public :: FERRY_ON_HOST = ferry_place(place_foreign, FERRY_HOST)

  public :: ferry_mapped, ferry_foreign, ferry_ratio
  public :: ferry_alloc, ferry_free, ferry_pool_alloc, ferry_pool_free
  public :: ferry_last_error, ferry_status_name, ferry_build_targets, ferry_device_name
  public :: ferry_stream_set_name, ferry_pointer_set_label, ferry_memory_report
  public :: ferry_copy, ferry_conj, ferry_permute, ferry_fill, ferry_axpy, ferry_axpby
  public :: ferry_axpy_sqnorm, ferry_scal, ferry_swap, ferry_multiply, ferry_convert, ferry_dot
  public :: ferry_dotc, ferry_sum, ferry_asum, ferry_nrm2, ferry_iamax, ferry_gather, ferry_scatter
  public :: ferry_scatter_add, ferry_gemv, ferry_eval, ferry_eval_explain
  public :: ferry_map, ferry_unmap, ferry_update, ferry_is_mapped, ferry_mapped_address
  public :: ferry_pointer_get, ferry_stream_call_named, ferry_range_begin

  ! Two procedures, so that programs that were compiled before there was `on` still link and run.
  interface ferry_ratio
    module procedure ferry_ratio, ferry_ratio_on
  end interface

  ! The symbols have other names than when these took 16 operands, so that a program compiled then
  ! cannot pass its `on` for x17.
  interface ferry_eval
    module procedure eval_formula
  end interface

  interface ferry_eval_explain
    module procedure explain_formula
  end interface

  type :: no_source
  end type

  !> dst = conjg(src), or in place without `src`. For other types it is a plain copy.
  interface ferry_conj
    module procedure ferry_conj
  end interface

#include "fortran/module/control.fi"
#include "fortran/module/memory.fi"
#include "fortran/module/batch_names.fi"
#include "fortran/module/managed_names.fi"

#include "fortran/module/join.fi"

! The calls on arrays are read twice: here as the shim's interfaces, and below as procedures that
! forward to them. Given p%x of a whole allocatable or pointer p in a direct call of C, gfortran 12
! moves p itself to that component, and so corrupts it. And to such a call it gives a stride of 0,
! or any, for an allocatable that was assigned the result of PACK or RESHAPE.
#define NAME(name) JOIN(ferry_f_,name)
#define BINDING bind(C)
#define HOST_NAMES import
#define FORWARD 0
  interface
#include "fortran/module/copy.fi"
#include "fortran/module/arithmetic.fi"
#include "fortran/module/mapped.fi"
#include "fortran/module/pool.fi"
  end interface
#undef NAME
#undef BINDING
#undef HOST_NAMES
#undef FORWARD

#define TEMPLATE "fortran/module/acquire_names.fi"
#include "fortran/module/each_type.fi"

#define TEMPLATE "fortran/module/conj_names.fi"
#include "fortran/module/each_type.fi"

#define TEMPLATE "fortran/module/free_names.fi"
#include "fortran/module/each_type.fi"

#define TEMPLATE "fortran/module/each_rank.fi"
#define RANK_TEMPLATE "fortran/module/alloc_names.fi"
#include "fortran/module/each_type.fi"
#undef RANK_TEMPLATE

contains

#define NAME(name) JOIN(ferry_,name)
#define BINDING
#define HOST_NAMES
#define FORWARD 1
#include "fortran/module/copy.fi"
#include "fortran/module/arithmetic.fi"
#include "fortran/module/mapped.fi"
#include "fortran/module/pool.fi"
#undef NAME

#define TEMPLATE "fortran/module/each_rank.fi"
#define RANK_TEMPLATE "fortran/module/alloc.fi"
#include "fortran/module/each_type.fi"

#define TEMPLATE "fortran/module/conj.fi"
#include "fortran/module/each_type.fi"
#define IN_PLACE
#define ELEMENT type(no_source), optional
#define NAMED(name) name
#include "fortran/module/conj.fi"
#undef IN_PLACE
#undef ELEMENT
#undef NAMED

#define TEMPLATE "fortran/module/free.fi"
#include "fortran/module/each_type.fi"

#define TEMPLATE "fortran/module/acquire.fi"
#define RANKED(name) JOIN(name,_1)
#include "fortran/module/each_type.fi"

#include "fortran/module/batch.fi"
#include "fortran/module/managed.fi"
#include "fortran/module/text.fi"
#include "fortran/module/formula.fi"

  pure type(ferry_stream) function or_now(stream)
    type(ferry_stream), intent(in), optional :: stream
    or_now = FERRY_NOW
    if (present(stream)) or_now = stream
  end function

  ! The sign of a copy is only in gfortran's own descriptor, which C gets by a call without bind(C).
  logical function refused_as_copy(routine, name, array, stat)
    character(*), intent(in) :: routine, name
    type(*), intent(in) :: array(..)
    integer(c_int), intent(out), optional :: stat
#ifdef __GFORTRAN__
    interface
      subroutine ferry_f_refuse_copy() bind(C)
      end subroutine
    end interface
    abstract interface
      logical(c_bool) function native_call(routine, name, array, stat)
        import
        character(kind=c_char), intent(in) :: routine(*), name(*)
        type(*), intent(in) :: array(..)
        integer(c_int), intent(out), optional :: stat
      end function
    end interface
    procedure(native_call), pointer :: refuse_copy
    call c_f_procpointer(c_funloc(ferry_f_refuse_copy), refuse_copy)
    refused_as_copy = refuse_copy(routine//c_null_char, name//c_null_char, array, stat)
#else
    refused_as_copy = .false.
#endif
  end function

  !> The arrays are host arrays that are mapped to `device`: use their copies there.
  pure type(ferry_place) function ferry_mapped(device)
    integer(c_int), intent(in) :: device
    ferry_mapped = ferry_place(place_mapped, device)
  end function

  !> The arrays already have addresses on `device`, from OpenMP or another library.
  pure type(ferry_place) function ferry_foreign(device)
    integer(c_int), intent(in) :: device
    ferry_foreign = ferry_place(place_foreign, device)
  end function

  !> factor * numerator / denominator, where the last two are elements of arrays from Ferry, or of
  !> mapped arrays, whose copy is chosen by the call that takes the ratio. It keeps their addresses,
  !> and one that is absent or null counts as 1. Give `on` in a program that may run on FERRY_HOST,
  !> where nothing shows that an array is mapped.
  function ferry_ratio(numerator, denominator, factor, stat) result(ratio)
    type(*), intent(in), optional :: numerator(..), denominator(..), factor(..)
    integer(c_int), intent(out), optional :: stat
    type(ferry_scalar) :: ratio
    ratio = ferry_ratio_on(numerator, denominator, factor, ferry_place(), stat)
  end function

  !> The same, of elements that are where `on` says.
  function ferry_ratio_on(numerator, denominator, factor, on, stat) result(ratio)
    type(*), intent(in), optional :: numerator(..), denominator(..), factor(..)
    type(ferry_place), intent(in) :: on
    integer(c_int), intent(out), optional :: stat
    type(ferry_scalar) :: ratio
    interface
      subroutine ferry_f_ratio(ratio, numerator, denominator, factor, on, stat) bind(C)
        import
        type(ferry_scalar), intent(out) :: ratio
        type(*), intent(in), optional :: numerator(..), denominator(..), factor(..)
        type(ferry_place), intent(in) :: on
        integer(c_int), intent(out), optional :: stat
      end subroutine
    end interface
    call ferry_f_ratio(ratio, numerator, denominator, factor, on, stat)
  end function
end module
