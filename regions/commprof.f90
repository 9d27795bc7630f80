! Marks regions of a program, so that commprof gives its figures for each.
!
!     use commprof
!     call commprof_begin("solve"); ...; call commprof_end("solve")
!
! Copy this file into your project. It needs only MPI, and without commprof the calls do nothing.
! SPDX-License-Identifier: MIT
module commprof
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char
  implicit none
  private
  public :: commprof_begin, commprof_end

  ! The marks travel as C's MPI_Pcontrol, because Fortran's takes no name. Every MPI has it and
  ! ignores it, but only while it is running.
  interface
    integer(c_int) function pcontrol(level, name) bind(c, name="MPI_Pcontrol")
      import :: c_char, c_int
      integer(c_int), value :: level
      character(kind=c_char), intent(in) :: name(*)
    end function
    integer(c_int) function initialized(flag) bind(c, name="MPI_Initialized")
      import :: c_int
      integer(c_int), intent(out) :: flag
    end function
    integer(c_int) function finalized(flag) bind(c, name="MPI_Finalized")
      import :: c_int
      integer(c_int), intent(out) :: flag
    end function
  end interface

contains

  subroutine mark(level, name)
    integer(c_int), intent(in) :: level
    character(*), intent(in) :: name
    integer(c_int) :: started, ended, ignored
    ignored = initialized(started)
    ignored = finalized(ended)
    if (started /= 0 .and. ended == 0) ignored = pcontrol(level, trim(name) // c_null_char)
  end subroutine

  subroutine commprof_begin(name)
    character(*), intent(in) :: name
    call mark(int(z'63700001', c_int), name)
  end subroutine

  subroutine commprof_end(name)
    character(*), intent(in) :: name
    call mark(int(z'63700002', c_int), name)
  end subroutine

end module
