package profile

import "slices"

// SwitchedOff is the gap of a job during which the site stopped all profiling.
func SwitchedOff() Gap {
	return Gap{What: "Steps and programs that started late in the job", Why: "Your administrators had switched all profiling off by then."}
}

// WasSwitchedOff reports whether steps may have run without telling anyone, through no fault.
func (p *Profile) WasSwitchedOff() bool { return slices.Contains(p.Gaps, SwitchedOff()) }
