package profile

import "testing"

func TestTraitsOf(t *testing.T) {
	for call, want := range map[string]Traits{
		"MPI_Init_thread":       {Family: FamilyLifecycle, StartsMPI: true},
		"MPI_Session_finalize":  {Family: FamilyLifecycle, EndsMPI: true},
		"MPI_Issend":            {Family: FamilySend, Nonblocking: true, Synchronous: true},
		"MPI_Wait":              {Family: FamilyWait},
		"MPI_Iprobe":            {Family: FamilyPoll},
		"MPI_Ibcast":            {Family: FamilyCollective, Nonblocking: true, Rooted: true, FromRoot: true},
		"MPI_Allreduce_init":    {Family: FamilyCollective, Persistent: true, Reduces: true, Meeting: true},
		"MPI_Intercomm_create":  {Family: FamilyCommunicator},
		"MPI_Comm_idup":         {Family: FamilyCommunicator, Nonblocking: true},
		"MPI_File_write_at_all": {Family: FamilyIO, Aggregated: true},
		"MPI_File_preallocate":  {Family: FamilyIO},
		"main":                  {},
	} {
		if got := TraitsOf(call); got != want {
			t.Errorf("%s: got %+v", call, got)
		}
	}
}
