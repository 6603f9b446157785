! As device_memcpy_interf.f90, for the calls of device_auxfunc_m.
      interface dev_conjg
        subroutine ferry_dev_conjg(a,                                   &
     &      range1, lbound1, range2, lbound2,                           &
     &      range3, lbound3, range4, lbound4)
          type(*) :: a(..)
          integer, intent(in), optional :: range1(2), lbound1
          integer, intent(in), optional :: range2(2), lbound2
          integer, intent(in), optional :: range3(2), lbound3
          integer, intent(in), optional :: range4(2), lbound4
        end subroutine
      end interface

      interface dev_mem_addscal
        subroutine ferry_dev_mem_addscal(out, in, scal,                 &
     &      range1, lbound1, range2, lbound2,                           &
     &      range3, lbound3, range4, lbound4)
          type(*) :: out(..)
          type(*), intent(in) :: in(..)
          class(*), intent(in), optional :: scal
          integer, intent(in), optional :: range1(2), lbound1
          integer, intent(in), optional :: range2(2), lbound2
          integer, intent(in), optional :: range3(2), lbound3
          integer, intent(in), optional :: range4(2), lbound4
        end subroutine
      end interface

      interface dev_vec_upd_remap
        subroutine ferry_dev_remap(n, out, v1, map1, scal)
          integer, intent(in) :: n, map1(..)
          type(*) :: out(..)
          type(*), intent(in) :: v1(..)
          class(*), intent(in), optional :: scal
        end subroutine
      end interface

      interface dev_vec_upd_v_remap_v
        subroutine ferry_dev_remap_v(n, out, v1, map1, v2, scal)
          integer, intent(in) :: n, map1(..)
          type(*) :: out(..)
          type(*), intent(in) :: v1(..), v2(..)
          class(*), intent(in), optional :: scal
        end subroutine
        subroutine ferry_dev_remap_v_ops(n, out, v1, op1, map1,         &
     &      v2, op2, scal)
          integer, intent(in) :: n, map1(..)
          type(*) :: out(..)
          type(*), intent(in) :: v1(..), v2(..)
          character, intent(in) :: op1, op2
          class(*), intent(in), optional :: scal
        end subroutine
      end interface

      interface dev_mat_upd_dMd
        subroutine ferry_dev_scale_matrix(n1, n2, mat, v1, op1,         &
     &      v2, op2, scal)
          integer, intent(in) :: n1, n2
          type(*) :: mat(..)
          type(*), intent(in) :: v1(..), v2(..)
          character, intent(in) :: op1, op2
          class(*), intent(in), optional :: scal
        end subroutine
      end interface
