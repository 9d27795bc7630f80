package samples

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"commprof/collector/symbols"
	"commprof/profile"
	"commprof/profile/reason"
)

const unnumbered = -1

// account is what one process has done in one program, since it was last added to the tally.
type account struct {
	name          string
	rank, slot    int
	isRank        bool // of MPI
	threads, cpus int
	peakMemory    uint64
	cpu           time.Duration // in all its life
	transfers     profile.Transfers

	isListed, isCounted     bool
	newCPU, alone, children time.Duration
	seconds                 profile.Seconds
	functions               map[profile.Frame]float64
}

// spending says what else some time counts for.
type spending int

const (
	onCPU spending = 1 << iota
	inUse
)

type memberName struct {
	program string
	number  int
}

// book holds the time that has been put down to trails, and sums it once it is named.
type book struct {
	start    time.Duration
	watch    profile.Watch
	tally    profile.Tally
	trails   []*trail
	accounts []*account
	unnamed  *account
	gaps     []profile.Gap
	members  map[memberName]bool
}

func newBook(node string, start time.Duration, isPart bool) *book {
	b := &book{start: start, members: map[memberName]bool{}, unnamed: &account{rank: unnumbered, slot: unnumbered, isCounted: true}}
	b.watch = profile.Watch{Node: node, IsPart: isPart, Start: time.Now().Add(start - sinceBoot()).Round(0).UTC()}
	return b
}

// timeOf is by the node's clock as it was set at the start.
func (b *book) timeOf(at time.Duration) time.Time { return b.watch.Start.Add(max(0, at-b.start)) }

func (b *book) note(gap profile.Gap) {
	const mostGaps = 32
	if len(b.gaps) < mostGaps && !slices.Contains(b.gaps, gap) {
		b.gaps = append(b.gaps, gap)
	}
}

func (b *book) noteUnreadable(object *symbols.Object) {
	if err := cmp.Or(object.Err, object.LinesErr); err != nil {
		b.note(profile.Gap{Reason: reason.CodeUnreadable, Name: object.Module.Path, Detail: profile.DetailOf(err)})
	}
}

func (b *book) lackedRoom() { b.note(profile.Gap{Reason: reason.TooManyToSample}) }

func (b *book) open(books *account) {
	if !books.isListed {
		books.isListed, b.accounts = true, append(b.accounts, books)
	}
}

func (b *book) add(series string, from, to, spent time.Duration) {
	b.watch.Add(series, b.timeOf(from), b.timeOf(to), spent.Seconds())
	if end := b.timeOf(to); end.After(b.watch.End) {
		b.watch.End = end
	}
}

func (b *book) spend(at *trail, from, to, spent time.Duration, flags spending) {
	books, state := at.account, at.kind.State
	if b.open(books); books.seconds == nil {
		books.seconds = profile.Seconds{}
	}
	books.seconds[state] += spent.Seconds()
	if b.add(string(state), from, to, spent); flags&inUse != 0 {
		b.add(profile.SeriesInUse, from, to, spent)
	}
	if flags&onCPU != 0 {
		books.cpu, books.newCPU = books.cpu+spent, books.newCPU+spent
	}
	if state == profile.StateQueued {
		return
	}
	if at.seconds == 0 {
		b.trails = append(b.trails, at)
	}
	at.seconds += spent.Seconds()
}

// isFull bounds the memory that trails and accounts take.
func (b *book) isFull() bool {
	const most = 8192
	return len(b.trails)+len(b.accounts) > most
}

// settle names the trails, and adds them and the accounts to the tally.
func (b *book) settle(ctx context.Context, reader *symbols.Reader) {
	var places []*symbols.Location
	for _, t := range b.trails {
		if t.wants != nil {
			t.wants.supply(t, moment{})
		}
		for _, step := range t.steps {
			if step.native != nil && step.kind() != profile.ModuleSystem { // whose lines are slow to read, and no help
				places = append(places, step.native)
			}
			if step.start != nil {
				places = append(places, step.start)
			}
		}
	}
	reader.Name(ctx, places)
	for _, place := range places {
		b.noteUnreadable(place.Object)
	}
	var frames []profile.Frame
	for _, t := range b.trails {
		frames = b.addTrail(t, frames[:0])
	}
	for _, books := range b.accounts {
		b.addAccount(books)
	}
	b.trails, b.accounts = nil, nil
	b.tally.Compact(3)
}

// addTrail returns the frames, for their memory to be used again.
func (b *book) addTrail(t *trail, frames []profile.Frame) []profile.Frame {
	kind, books, firstInferred := t.kind, t.account, len(t.steps)-t.kind.Inferred
	kind.Program, kind.Inferred = books.name, 0
	for i, step := range t.steps {
		before := len(frames)
		if frames = append(frames, step.frames()...); i >= firstInferred {
			kind.Inferred += len(frames) - before
		}
	}
	b.tally.AddStack(kind, frames, t.seconds)
	if len(frames) > 0 && kind.State == profile.StateCompute {
		if books.functions == nil {
			books.functions = map[profile.Frame]float64{}
		}
		books.functions[frames[0].Whole()] += t.seconds
	}
	if t.onFile {
		file := profile.File{Path: t.file, Seconds: t.seconds}
		if t.syncing {
			file.SyncSeconds = t.seconds
		}
		b.tally.AddFile(file)
	}
	t.seconds = 0
	return frames
}

func (b *book) addAccount(books *account) {
	program := profile.Program{
		Name: books.name, CPU: books.newCPU.Seconds(), PeakMemory: books.peakMemory, Threads: books.threads, CPUs: books.cpus,
		Seconds: books.seconds, Transfers: books.transfers, Alone: books.alone.Seconds(),
	}
	if !books.isCounted {
		program.Processes = 1
	}
	if program.Processes > 0 || len(books.seconds) > 0 {
		b.tally.AddProgram(program)
	}
	member := profile.Member{Program: books.name, Node: b.watch.Node, Number: books.slot, Seconds: books.seconds}
	member.Children = books.children.Seconds()
	if books.rank != unnumbered {
		member.Number, member.IsRank = books.rank, true
	}
	const mostMembers = 4096
	name := memberName{member.Program, member.Number}
	if member.Number != unnumbered && (b.members[name] || len(b.members) < mostMembers) {
		b.members[name] = true
		b.tally.AddMember(member, books.functions)
	}
	books.isListed, books.isCounted, books.newCPU, books.seconds, books.functions = false, true, 0, nil, nil
	books.transfers, books.alone, books.children = profile.Transfers{}, 0, 0
}

// section returns a copy of all that is in the book, which must be settled.
func (b *book) section() *profile.Profile {
	samples := b.tally.Samples()
	// A large job's profile is mostly these figures' digits.
	round := func(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }
	for _, member := range samples.Members {
		for state, seconds := range member.Seconds {
			member.Seconds[state] = round(seconds)
		}
		for function, seconds := range member.Functions {
			member.Functions[function] = round(seconds)
		}
	}
	samples.Watches = []profile.Watch{b.watch.Within(profile.WatchPoints)}
	return &profile.Profile{More: profile.Sections{samples}, Gaps: slices.Clone(b.gaps)}
}

// turn starts the book anew, where it has ended.
func (b *book) turn() {
	b.start, b.tally, b.gaps = b.start+b.watch.End.Sub(b.watch.Start), profile.Tally{}, nil
	b.watch = profile.Watch{Node: b.watch.Node, IsPart: b.watch.IsPart, Start: b.watch.End, End: b.watch.End}
}
