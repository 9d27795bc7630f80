package samples

import (
	"slices"
	"strings"

	"commprof/internal/stats"
	"commprof/profile"
)

// Wait is the time that one line spent asleep, in I/O or waiting for other threads.
type Wait struct {
	State    profile.State `json:"state"`
	Program  string        `json:"program"`
	Place                  // the user's own; empty where no stack reached that
	Call     string        `json:"call,omitempty"` // what the line called, or else the innermost function; empty without a sample
	Cause    WaitCause     `json:"cause,omitempty"`
	Inferred bool          `json:"inferred,omitempty"`
	Seconds  float64       `json:"seconds"`
	Share    float64       `json:"share"` // of all the time in that state
}

// WaitCause is a reason for waiting threads that the user's own code does not show.
type WaitCause string

// The causes.
const (
	InterpreterLock WaitCause = "python_gil"
	BLASThreads     WaitCause = "blas_threads" // which spin while they have no work
)

func causeOf(s stack) WaitCause {
	at := slices.IndexFunc(s.frames, func(f profile.Frame) bool { return f.Module.Kind != profile.ModuleSystem })
	if at < 0 || s.State != profile.StateThreadWait {
		return ""
	}
	switch kind := s.frames[at].Module.Kind; {
	case kind == profile.ModuleBLAS:
		return BLASThreads
	case at > 0 && (kind == profile.ModuleInterpreter || kind == profile.ModuleScript) &&
		strings.Contains(s.frames[at-1].Function, "pthread_cond_timedwait"): // Python's other locks are semaphores
		return InterpreterLock
	}
	return ""
}

func waitsOf(stacks []stack) []Wait {
	const mostOfState = 20
	waits := []Wait{}
	for _, state := range groupBy(stacks, func(s stack) (profile.State, bool) {
		return s.State, s.State == profile.StateAsleep || s.State == profile.StateIO || s.State == profile.StateThreadWait
	}) {
		waits = append(waits, listOf(groupBy(state.stacks, waitOf), mostOfState, func(g group[Wait]) Wait {
			wait := g.key
			wait.Seconds, wait.Share = g.seconds, stats.ShareOf(g.seconds, state.seconds)
			wait.Inferred = secondsOf(g.stacks, func(s stack) bool { return s.isInferred(s.line()) }) > g.seconds/2 && wait.Function != ""
			return wait
		})...)
	}
	return heaviestFirst(waits, func(w Wait) float64 { return w.Seconds })
}

func waitOf(s stack) (Wait, bool) {
	wait := Wait{State: s.State, Program: s.Program, Place: s.place(s.line()), Call: s.place(s.Call).Function, Cause: causeOf(s)}
	if s.line() < 0 && len(s.frames) > 0 {
		wait.Call = s.place(max(0, s.Entry)).Function
	}
	return wait, true
}
