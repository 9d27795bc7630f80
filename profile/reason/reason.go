// Package reason lists why something may go unmeasured, and what each reason implies. The words are in report/view/reasons.
package reason

// Reason is stored whole, so that a reader who does not know its code still knows what it implies.
type Reason struct {
	Code      string  `json:"reason,omitempty"`
	Subject   Subject `json:"subject,omitempty"`
	LostRanks bool    `json:"lost_ranks,omitempty"` // makes the profile incomplete
	BesideMPI bool    `json:"beside_mpi,omitempty"` // is about counters or settings, and says nothing of why calls are missing
	Unseen    Unseen  `json:"unseen,omitempty"`
}

// Unseen says what a gap hides of the job's use of MPI. It is empty if the gap hides none.
type Unseen string

// The degrees of Unseen.
const (
	UnseenMPI     Unseen = "mpi"     // a process had MPI, and some or all of its calls went uncounted: the job gets no verdict
	UnseenProgram Unseen = "program" // something ran out of sight, and may have used MPI: the job is not called healthy
)

// Subject is what went unmeasured, where analysis asks for that or one reason can cost several things.
type Subject string

// The subjects.
const (
	Trace          Subject = "trace"
	Container      Subject = "container"
	LateSteps      Subject = "late_steps"
	Stacks         Subject = "stacks"  // and timelines
	Peers          Subject = "peers"   // and regions, and the above
	Sites          Subject = "sites"   // and sizes, and the above
	Unread         Subject = "unread"  // a later release's sections
	Samples        Subject = "samples" // the finer detail of them
	AllEvents      Subject = "all_events"
	HardwareEvents Subject = "hardware_events"
	Fabric         Subject = "fabric"
	Ethernet       Subject = "ethernet"
	Retransmits    Subject = "retransmits"
)

// OtherRuntimes are the commands of the container runtimes that the probe cannot follow a program into.
const OtherRuntimes = "ch-run chroot docker enroot podman podman-hpc sarus shifter udocker"

// About returns the reason with a subject.
func (r Reason) About(subject Subject) Reason {
	r.Subject = subject
	return r
}

// These say what a reason implies. A slight one costs only what it names.

func slight(code string) Reason        { return Reason{Code: code} }
func beside(code string) Reason        { return Reason{Code: code, BesideMPI: true} }
func lostRanks(code string) Reason     { return Reason{Code: code, LostRanks: true} }
func unseenCalls(code string) Reason   { return Reason{Code: code, LostRanks: true, Unseen: UnseenMPI} }
func unseenProgram(code string) Reason { return Reason{Code: code, Unseen: UnseenProgram} }
func lostProgram(code string) Reason {
	return Reason{Code: code, LostRanks: true, Unseen: UnseenProgram}
}
