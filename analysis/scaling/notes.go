package scaling

// Note is something that was left out, or may mislead. Its kind says which fields it has.
type Note struct {
	Kind         NoteKind
	Name         string
	Names        []string
	Series       []*Series
	Count, Ranks int
	Share        float64
}

// NoteKind is what a note is about.
type NoteKind int

// The kinds.
const (
	NoProgram  NoteKind = iota + 1 // in the source Name
	GivenTwice                     // a run in the source Name
	Killed                         // a run of Ranks in the source Name, as in the next three
	StillRunning
	RanksMissing
	Suspended
	MixedPrograms // Names are modelled as one
	OtherPrograms // Names are left out
	Crowded       // ranks waited for a core in Count runs, the smallest of Ranks

	TooFewPoints   // in Series
	TakenToInclude // the callpath Name, those below it
	PartsAddedUp   // as they grow faster than the whole run has shown
	PartsFarAbove  // the whole run's forecast
	NoModelFits    // the best is off by Share

	TimesNotPositive // so there is no efficiency, as with the next
	RanksUnknown
	SizeMayBePerRank // the parameter Name
	SizeIsPerRank
	SizePerRankVaries
)

func (e *Experiment) note(note Note) { e.Notes = append(e.Notes, note) }
func (a *analysis) note(note Note)   { a.Notes = append(a.Notes, note) }
