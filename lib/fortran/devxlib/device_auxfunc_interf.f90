! As device_memcpy_interf.f90, for dev_conjg.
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
