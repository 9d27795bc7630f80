package profile

import "testing"

func TestLibraryName(t *testing.T) {
	for version, want := range map[string]string{
		"Open MPI v4.1.4, package: Debian OpenMPI, ident: 4.1.4":        "Open MPI v4.1.4",
		"MPICH Version:\t4.0.2":                                         "MPICH 4.0.2",
		"MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)": "Cray MPICH 8.1.28.2",
	} {
		if got := LibraryName(version); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
