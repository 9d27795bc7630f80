package segment

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"time"
	"unsafe"

	"commprof/profile"
)

// Viewer holds the buffers through which running ranks are looked at.
type Viewer struct {
	live     Live
	cells    [1024]Cell
	modules  [MaxModules]Module
	rawNames [2][len(Layout{}.CallNames)]byte // the latest, and those that names holds
	names    []string
	families map[string]string
}

// NewViewer returns a viewer for any number of files.
func NewViewer() *Viewer { return &Viewer{families: callFamilies()} }

// Look is what a rank is doing now.
type Look struct {
	Progress
	Activity profile.Activity
	Place    profile.Place
	For      time.Duration
}

// motion is when a rank last entered or left MPI, as seen from outside. Its own clock says so more finely, but
// drifts from ours over days.
type motion struct {
	ticks                       uint64
	looked, notBefore, notAfter time.Time
}

func (m *motion) note(threads []Thread, now time.Time) {
	if ticks := lastMoved(threads).Since; ticks != m.ticks {
		m.ticks, m.notBefore, m.notAfter = ticks, m.looked, now
	}
	m.looked = now
}

func (m *motion) stillFor(header *Header, now time.Time) time.Duration {
	byItsClock := now.Sub(time.Unix(0, header.StartWall).Add(header.at(m.ticks)))
	return max(0, min(max(byItsClock, now.Sub(m.notAfter)), now.Sub(m.notBefore), 1e18))
}

func lastMoved(threads []Thread) Thread {
	if len(threads) == 0 {
		return Thread{}
	}
	return slices.MaxFunc(threads, func(a, b Thread) int { return cmp.Compare(a.Since, b.Since) })
}

// Look reads a few small parts of the segment.
func (f *File) Look(v *Viewer, now time.Time) (Look, bool) {
	// A rank that sleeps between polls is taken to sleep for less than this.
	const longestNap = 15 * time.Second
	progress, ok := f.Progress(&v.live, now)
	if !ok {
		return Look{}, false
	}
	header, threads := &v.live.Header, v.live.Threads[:f.threadsUsed]
	look := Look{Progress: progress, Activity: profile.Computing, For: f.motion.stillFor(header, now)}
	last := lastMoved(threads)
	poll, wasPoll := f.polls.sites[last.Site]
	if !wasPoll {
		f.polls.since = time.Time{}
	}
	inCall := slices.IndexFunc(threads, func(thread Thread) bool { return thread.Call != 0 })
	mainRests := f.outside.mainRested()
	switch {
	case !f.polls.since.IsZero() && look.For < longestNap:
		look.Activity, look.Place, look.For = profile.Polling, f.place(v, poll, last.Site), f.polls.at.Sub(f.polls.since)
	// A thread that listens in MPI does not hold up a main thread that works.
	case inCall == 0 || inCall > 0 && (mainRests || threads[inCall] == last && look.For < time.Second):
		look.Activity, look.Place = profile.InCall, f.place(v, threads[inCall].Call, threads[inCall].Site)
	case header.RunEnd != 0:
		look.Activity = profile.Finished
	}
	return look, true
}

func (f *File) place(v *Viewer, call, address uint64) profile.Place {
	f.readNames(v)
	place := profile.Place{Call: v.name(call)}
	modules := v.modules[:min(v.live.Header.ModulesUsed, MaxModules)]
	if readAt(f.file, modules, unsafe.Offsetof(Layout{}.Modules)) == nil {
		for i := range modules {
			if module := &modules[i]; module.Start <= address && address < module.End {
				place.Site = module.site()
				place.Site.Offset = address - module.Base
				break
			}
		}
	}
	return place
}

func (f *File) readNames(v *Viewer) {
	latest, known := v.rawNames[0][:], v.rawNames[1][:]
	if readAt(f.file, latest, unsafe.Offsetof(Layout{}.CallNames)) == nil && !bytes.Equal(latest, known) {
		copy(known, latest)
		v.names = strings.Fields(text(known))
	}
}

// name is never text of the user's own.
func (v *Viewer) name(call uint64) string {
	if call == 0 || call > uint64(len(v.names)) || v.families[v.names[call-1]] == "" {
		return "an unknown call"
	}
	return v.names[call-1]
}
