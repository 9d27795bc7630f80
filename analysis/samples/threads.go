package samples

import (
	"cmp"
	"strings"

	"commprof/internal/stats"
	"commprof/profile"
)

// Threads is how one program used its threads.
type Threads struct {
	Program       string  `json:"program"`
	Threads       int     `json:"threads"`   // the most that worked in one process at once
	CPUs          int     `json:"cpus"`      // on which that process might run, or 0 if that is unknown
	Processes     int     `json:"processes"` // side by side
	IsCrowded     bool    `json:"crowded"`   // it had more threads than those CPUs or the job's, and they queued
	Seconds       float64 `json:"seconds"`   // in all states; the next two are within it
	QueuedSeconds float64 `json:"queued_seconds"`
	WaitSeconds   float64 `json:"wait_seconds"`
	OpenMP        *OpenMP `json:"openmp"` // null if no parallel region was seen
}

// OpenMP divides a program's waiting for threads by its cause. A waiting worker's stack shows no region, so the parts are estimates.
type OpenMP struct {
	Regions           []Region `json:"regions"`
	RegionWaitSeconds float64  `json:"region_wait_seconds"` // in all regions, listed or not
	SerialSeconds     float64  `json:"serial_seconds"`      // of the main threads, outside regions and MPI
	SerialWaitSeconds float64  `json:"serial_wait_seconds"` // of the other threads, meanwhile
	MPIWaitSeconds    float64  `json:"mpi_wait_seconds"`    // of the other threads, while the main ones were in MPI outside regions
	SerialLines       []Line   `json:"serial_lines"`        // their shares are of SerialSeconds
}

// Region is a parallel region, at the line that starts it.
type Region struct {
	Place
	MainSeconds float64 `json:"main_seconds"` // for which the main threads were in it
	WorkSeconds float64 `json:"work_seconds"` // of all threads, as is the next
	WaitSeconds float64 `json:"wait_seconds"`
}

// leastQueued is the share of its time for which a program's threads must have queued, to be called crowded.
const leastQueued = 0.05

func threadsOf(programs []profile.Program, stacks []stack, teams []*team, jobCPUs int) []Threads {
	byProgram := map[string][]stack{}
	for _, s := range stacks {
		byProgram[s.Program] = append(byProgram[s.Program], s)
	}
	var list []Threads
	for _, program := range programs {
		if program.Threads < 2 {
			continue
		}
		t := Threads{
			Program: program.Name, Threads: program.Threads, CPUs: program.CPUs, Processes: 1, Seconds: program.Seconds.Sum(),
			QueuedSeconds: program.Seconds[profile.StateQueued], WaitSeconds: program.Seconds[profile.StateThreadWait],
		}
		if its := teamOf(teams, program.Name); its != nil {
			t.Processes = len(its.members)
		}
		hasTooMany := t.CPUs > 0 && t.Threads > t.CPUs || jobCPUs > 0 && t.Threads > jobCPUs/t.Processes
		t.IsCrowded = hasTooMany && t.QueuedSeconds > leastQueued*t.Seconds
		t.OpenMP = openMPOf(byProgram[program.Name], float64(t.Threads), t.WaitSeconds)
		list = append(list, t)
	}
	return listOf(heaviestFirst(list, func(t Threads) float64 { return t.Seconds }), mostListed, itself)
}

// openMPOf reckons that all threads are in a region for as long as the main one, and wait for what they do not work of that. The regions
// are given their part of the measured waiting first, as no worker exists to wait before the first region. The rest is divided between
// the main thread's serial code and its MPI calls.
func openMPOf(stacks []stack, threads, waited float64) *OpenMP {
	var o OpenMP
	var regions []Region
	for _, g := range groupBy(stacks, regionFinder(stacks)) {
		r := Region{
			Place: g.key, MainSeconds: secondsOf(g.stacks, func(s stack) bool { return !s.Worker }),
			WorkSeconds: secondsOf(g.stacks, func(s stack) bool { return s.Body >= 0 && s.State != profile.StateThreadWait }),
		}
		if r.WorkSeconds > 0 { // or else it is a call such as omp_get_wtime
			busy := secondsOf(g.stacks, func(s stack) bool { return s.State != profile.StateThreadWait })
			r.WaitSeconds = max(0, threads*r.MainSeconds-busy)
			regions, o.RegionWaitSeconds = append(regions, r), o.RegionWaitSeconds+r.WaitSeconds
		}
	}
	if len(regions) == 0 {
		return nil
	}
	var serial []stack
	var inMPI float64
	for _, s := range stacks {
		switch isOutside := !s.Worker && len(s.frames) > 0 && s.Body < 0 && s.Runtime < 0; {
		case isOutside && s.State == profile.StateMPI:
			inMPI += s.seconds
		case isOutside && s.State != profile.StateMPIStartup:
			serial, o.SerialSeconds = append(serial, s), o.SerialSeconds+s.seconds
		}
	}
	outside := (threads - 1) * (o.SerialSeconds + inMPI)
	waitedOutside := min(outside, max(0, waited-o.RegionWaitSeconds))
	scale := 0.0
	if reckoned := o.RegionWaitSeconds + waitedOutside; reckoned > 0 {
		scale = waited / reckoned
	}
	for i := range regions {
		regions[i].WaitSeconds *= scale
	}
	o.RegionWaitSeconds *= scale
	o.MPIWaitSeconds = scale * waitedOutside * stats.ShareOf(inMPI, o.SerialSeconds+inMPI)
	o.SerialWaitSeconds = scale * waitedOutside * stats.ShareOf(o.SerialSeconds, o.SerialSeconds+inMPI)
	o.Regions = listOf(heaviestFirst(regions, func(r Region) float64 { return r.WorkSeconds + r.WaitSeconds }), mostListed, itself)
	o.SerialLines = listOf(linesOf(serial, o.SerialSeconds), mostWithin, itself)
	return &o
}

// pragmaFinder mends the lines that GCC gives. It puts a region's start on the statement before, and the body's start on the directive.
func pragmaFinder(stacks []stack) func(stack) Place {
	lines := map[Place]int{}
	for _, s := range stacks {
		if s.Body < 0 || s.Pragma < 0 || !strings.HasPrefix(s.frames[s.Runtime].Function, "GOMP_") {
			continue
		}
		if body, call := s.frames[s.Body], s.place(s.Pragma); body.File == call.File && body.Begins > 0 {
			lines[call] = body.Begins
		}
	}
	return func(s stack) Place {
		call := s.place(s.Pragma)
		call.Line = cmp.Or(lines[call], call.Line)
		return call
	}
}

// regionFinder names a stack's region by the line that started it. A stack that ends before that line is given to a region in which its
// body was seen: the last that starts above its line, or else the heaviest.
func regionFinder(stacks []stack) func(stack) (Place, bool) {
	type sighting struct {
		body   profile.Frame
		pragma Place
	}
	pragmas, pragmaOf := map[profile.Frame][]Place{}, pragmaFinder(stacks)
	for _, g := range groupBy(stacks, func(s stack) (sighting, bool) {
		if s.Body < 0 || s.Pragma < 0 {
			return sighting{}, false
		}
		return sighting{s.frames[s.Body].Whole(), pragmaOf(s)}, true
	}) {
		pragmas[g.key.body] = append(pragmas[g.key.body], g.key.pragma)
	}
	return func(s stack) (Place, bool) {
		if s.Pragma >= 0 || s.Body < 0 {
			return pragmaOf(s), s.Pragma >= 0
		}
		body, found := s.frames[s.Body], Place{}
		candidates := pragmas[body.Whole()]
		for _, pragma := range candidates {
			if pragma.File == body.File && pragma.Line <= body.Line && pragma.Line > found.Line {
				found = pragma
			}
		}
		if len(candidates) > 0 {
			return cmp.Or(found, candidates[0]), true
		}
		return placeOf(body.Whole()), true
	}
}
