package segment

import (
	"slices"
	"strings"
	"time"

	"commprof/profile"
	"commprof/profile/reason"
)

// ClassName returns the profile's name for a class of performance variables, or "" if it has none.
func ClassName(class uint64) string {
	return map[uint64]string{
		ClassCounter: profile.ClassCounter, ClassTimer: profile.ClassTimer, ClassLevel: profile.ClassLevel,
		ClassHighWatermark: profile.ClassHighWatermark, ClassLowWatermark: profile.ClassLowWatermark,
	}[class]
}

// barelyCovers reports whether figures that end so early in a killed rank's run would only pass for zeros.
func barelyCovers(span time.Duration, rank profile.Rank) bool {
	const telling = 10 * time.Second
	return span < min((rank.Run+rank.Paused)/10, telling)
}

func (d *Decoder) readVariables(rank int) {
	if d.barelyRead {
		return
	}
	for _, raw := range d.Variables[:min(d.Header.VariablesUsed, MaxVariables)] {
		if class := ClassName(raw.Class); class != "" && raw.Reads > 0 && isSane(raw.Value) && isSane(raw.ReadSum) {
			d.world.Variables = append(d.world.Variables, profile.Variable{
				Name: text(raw.Name[:]), Class: class, Spread: profile.SpreadOf(rank, raw.Value), Reads: raw.Reads, ReadSum: raw.ReadSum,
			})
		}
	}
	switch {
	case d.lacks(reason.VariablesOff, reason.VariablesUnavailable):
	case d.Header.Uses&UsesWorld == 0:
		d.gap(reason.OnlySessions, "")
	case len(d.world.Variables) == 0:
		d.gap(reason.NoVariables, "")
	case !slices.ContainsFunc(d.world.Variables, profile.Variable.IsUnexpectedQueue):
		d.gap(reason.NoQueues, "")
	case d.Header.Limits&LimitQueues != 0:
		d.gap(reason.TooManyQueues, "")
	}
	if d.Header.Limits&LimitVariables != 0 {
		d.gaps = append(d.gaps, profile.Gap{Reason: reason.TooManyVariables, Count: MaxVariables})
	}
}

func (d *Decoder) readUsage(rank profile.Rank) profile.Usage {
	first, last := &d.FirstUsage, &d.LastUsage
	if d.lacks(reason.NoUsage) || first.Ticks == 0 || last.Ticks <= first.Ticks ||
		!rank.Finished && barelyCovers(d.Header.between(first.Ticks, last.Ticks), rank) {
		return profile.Usage{}
	}
	if d.barelyRead { // no one else can read these
		last.Read, last.Written, last.Preemptions = 0, 0, 0
	}
	growth := func(from, to uint64) uint64 { return min(max(from, to)-from, longest) }
	return profile.Usage{
		Span: d.Header.between(first.Ticks, last.Ticks),
		CPU:  time.Duration(growth(first.CPU, last.CPU)), MainCPU: time.Duration(growth(first.MainCPU, last.MainCPU)),
		MainQueued: time.Duration(growth(first.MainQueued, last.MainQueued)), Preemptions: growth(first.Preemptions, last.Preemptions),
		Read: growth(first.Read, last.Read), Written: growth(first.Written, last.Written),
		SystemCPU: time.Duration(growth(first.SystemCPU, last.SystemCPU)), LacksIO: d.lacks(reason.NoIO),
		PeakMemory: last.PeakMemory, Threads: int(min(last.Threads, 1<<22)), Affinity: text(d.Affinity[:]),
	}
}

// readUses does not go by OpenMP's library alone, which many programs have only because their BLAS does.
func (d *Decoder) readUses(usage profile.Usage) profile.Uses {
	uses := d.Header.Uses
	return profile.Uses{GPU: uses&UsesGPU != 0, NCCL: uses&UsesNCCL != 0, OpenMP: uses&UsesOpenMP != 0 && otherThreadsWorked(usage)}
}

func otherThreadsWorked(usage profile.Usage) bool { return usage.CPU-usage.MainCPU > usage.Span/20 }

// readBindings knows Python by mpi4py, which itself calls the C functions.
func (d *Decoder) readBindings() (bindings []string) {
	inPython := func(cell profile.Cell) bool { return strings.Contains(cell.Site.Module, "mpi4py") }
	native := slices.ContainsFunc(d.world.Cells, func(cell profile.Cell) bool {
		return cell.Family != profile.FamilyLifecycle && !inPython(cell) && cell.Site.Module != ""
	})
	python := slices.ContainsFunc(d.world.Cells, inPython)
	for binding, used := range map[string]bool{
		profile.BindingC: d.Header.Uses&UsesC != 0 && (native || !python), profile.BindingPython: python,
		profile.BindingFortran: d.Header.Uses&UsesFortran != 0, profile.BindingF08: d.Header.Uses&UsesModernFortran != 0,
	} {
		if used {
			bindings = append(bindings, binding)
		}
	}
	slices.Sort(bindings)
	return bindings
}
