package samples

import "commprof/profile"

// Program sums the processes of one name.
type Program struct {
	Name            string          `json:"name"` // empty for those that ended before they were seen, and for the lightest of very many
	Processes       int             `json:"processes"`
	CPUSeconds      float64         `json:"cpu_seconds"`
	AloneSeconds    float64         `json:"alone_seconds"`     // for which one of its threads was all that a node had to do
	PeakMemoryBytes *uint64         `json:"peak_memory_bytes"` // of its largest process; null if it was not measured
	Seconds         profile.Seconds `json:"thread_seconds"`    // by state
}

// Memory is the most that the job's processes held on one node at once.
type Memory struct {
	PeakBytes      uint64 `json:"peak_bytes"`
	Node           string `json:"node"`
	AllocatedBytes uint64 `json:"allocated_bytes,omitempty"` // on a node, if Slurm counts memory
}

func programsOf(programs []profile.Program) []Program {
	list := listOf(programs, profile.MostPrograms, func(p profile.Program) Program {
		program := Program{Name: p.Name, Processes: p.Processes, CPUSeconds: p.CPU, AloneSeconds: p.Alone, Seconds: profile.Seconds{}}
		for _, state := range profile.States() {
			program.Seconds[state] = p.Seconds[state]
		}
		if p.PeakMemory > 0 {
			program.PeakMemoryBytes = &p.PeakMemory
		}
		return program
	})
	return heaviestFirst(list, func(p Program) float64 { return p.CPUSeconds })
}

func memoryOf(watches []profile.Watch, job profile.Job) (memory *Memory) {
	for _, watch := range watches {
		if watch.PeakMemory > 0 && (memory == nil || watch.PeakMemory > memory.PeakBytes) {
			memory = &Memory{PeakBytes: watch.PeakMemory, Node: watch.Node, AllocatedBytes: job.NodeMemory}
		}
	}
	return memory
}
