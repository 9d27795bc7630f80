package summary

// Health is the verdict on a job.
type Health string

// The verdicts.
const (
	Healthy     Health = "healthy"     // little was lost
	Diagnosed   Health = "diagnosed"   // there are findings
	Unexplained Health = "unexplained" // much time was lost, and no rule names a cause
	Unknown     Health = "unknown"     // too little was measured to judge, or some use of MPI was not seen
)

// Finding is a diagnosed loss. The view puts it into words.
type Finding struct {
	ID            string
	World         int // index of the run that lost most to it; -1 if it is the whole job's
	Runs          int // how many runs have it; the loss sums them
	LostCoreHours float64
	LostShare     float64  // of the job's core-hours; no loss is in two findings
	Site          *Site    // nil if no one place stands out
	Nodes         []string // that it names as slow or faulty
	Link          string   // the site's help page
	Evidence      any      // the rule's own struct, from that one run
	CutTo         *float64 // the seconds a rank, if the run's trace shows clearly less than the rule's estimate
}

// LostShare sums some findings' shares of the job's core time, no second of which is in two.
func LostShare(findings []Finding) (share float64) {
	for _, finding := range findings {
		share += finding.LostShare
	}
	return share
}

// Outside is a loss outside MPI, which the samples show.
type Outside struct {
	Cause     OutsideCause
	Share     float64 // of the job's core time
	Unclaimed float64 // within Share, what no finding is about
}

// OutsideCause is a bucket of the ledger, or a part of one.
type OutsideCause int

// The causes.
const (
	Asleep OutsideCause = iota
	InIO
	ThreadsWaiting
	Queued
	Unused
	SlowBLAS
)
