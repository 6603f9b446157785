! Declares deviceXlib calls among the declarations of a procedure; device_memcpy_m has them too.
! This is valid in both source forms: continued lines have an & in columns 73 and 6.
      interface dev_memcpy
        subroutine ferry_dev_memcpy(out, in,                            &
     &      range1, lbound1, range2, lbound2,                           &
     &      range3, lbound3, range4, lbound4)
          type(*) :: out(..)
          type(*), intent(in) :: in(..)
          integer, intent(in), optional :: range1(2), lbound1
          integer, intent(in), optional :: range2(2), lbound2
          integer, intent(in), optional :: range3(2), lbound3
          integer, intent(in), optional :: range4(2), lbound4
        end subroutine
      end interface

      interface dev_memcpy_async
        subroutine ferry_dev_memcpy_async(out, in, stream,              &
     &      range1, lbound1, range2, lbound2,                           &
     &      range3, lbound3, range4, lbound4)
          type(*) :: out(..)
          type(*), intent(in) :: in(..)
          class(*), intent(in), optional :: stream
          integer, intent(in), optional :: range1(2), lbound1
          integer, intent(in), optional :: range2(2), lbound2
          integer, intent(in), optional :: range3(2), lbound3
          integer, intent(in), optional :: range4(2), lbound4
        end subroutine
      end interface

      interface dev_stream_sync
        subroutine ferry_dev_stream_sync(stream)
          class(*), intent(in), optional :: stream
        end subroutine
      end interface

      interface dev_memset
        subroutine ferry_dev_memset(out, val,                           &
     &      range1, lbound1, range2, lbound2,                           &
     &      range3, lbound3, range4, lbound4)
          type(*) :: out(..)
          type(*), intent(in), optional :: val(..)
          integer, intent(in), optional :: range1(2), lbound1
          integer, intent(in), optional :: range2(2), lbound2
          integer, intent(in), optional :: range3(2), lbound3
          integer, intent(in), optional :: range4(2), lbound4
        end subroutine
      end interface
