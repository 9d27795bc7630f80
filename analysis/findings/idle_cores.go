package findings

import (
	"math"

	"commprof/analysis/summary"
)

// IdleCores is a part of the allocation that had no rank or thread while MPI programs ran.
const IdleCores = "idle-cores"

// Idleness is the evidence of IdleCores.
type Idleness struct {
	BusyShare          float64
	Main               *summary.World
	SomeStepsFill      bool // the job
	Tasks, CPUsPerTask int  // that would have done
}

func idleCores(j *job) *diagnosis {
	cpus, held := float64(j.report.Job.CPUs), j.HeldWithMPI
	if cpus == 0 || held == 0 || j.IdleSeconds < max(held/4, j.LeastLoss*j.Held) {
		return nil
	}
	main := &j.report.Worlds[j.report.Main]
	return &diagnosis{summary.Finding{World: -1, Evidence: Idleness{
		BusyShare: 1 - j.IdleSeconds/held, Main: main, SomeStepsFill: j.MostBusyCores > 0.75*cpus,
		Tasks:       int(math.Round(j.MostBusyCores / main.Ledger.Cores)),
		CPUsPerTask: int(max(1, math.Ceil(main.Ledger.Cores/j.ThreadsPerCore-0.1))),
	}}, j.IdleSeconds}
}
