package centre

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"commprof/analysis/program"
	"commprof/analysis/summary"
	"commprof/profile"
)

// Rules are what a site decides about its records.
type Rules struct {
	Applications      map[string][]string // patterns, by name
	LeastFabricErrors float64
}

// Bare is the record of a job of which only accounting's word is known.
func Bare(job profile.Job) Record {
	return Record{
		Cluster: job.Cluster, JobID: job.ID, DisplayID: label(job.DisplayID), Start: job.Start.Unix(), End: job.End.Unix(),
		State: label(job.State), UID: job.UID, User: label(job.User), Account: label(job.Account),
		Partition: label(job.Partition), TopFinding: string(summary.Unknown),
		Sums: Sums{Jobs: 1, CoreSeconds: job.CoreSeconds()},
	}
}

// Reduce makes a job's record from its profile and the report on it.
func Reduce(p *profile.Profile, report *summary.Report, rules Rules) (Record, error) {
	record := Bare(p.Job)
	record.CoreSeconds, record.Ledger, record.Details = report.Time.CoreSeconds, LedgerOf(report.Time), detailsOf(report, rules)
	for i := range report.Worlds {
		record.Add(sumsOf(&report.Worlds[i]))
	}
	if report.UnseenMPI {
		record.UsefulSeconds, record.SlowestSeconds, record.SpanSeconds = 0, 0, 0 // unseen calls would pass for work
	}
	if record.Ranks > 0 {
		record.MPIJobs = 1
		main := &report.Worlds[report.Main]
		record.Application = label(program.Application(p.Worlds[report.Main], rules.Applications))
		record.Library, record.Pattern = label(main.Library), patternOf(main)
	} else if name := heaviestProgram(p); name != "" {
		record.Application = label(program.Application(&profile.World{Program: name}, rules.Applications))
	}
	if !report.Complete {
		record.IncompleteJobs = 1
	}
	record.TopFinding = string(report.Health)
	if len(report.Findings) > 0 {
		record.TopFinding = report.Findings[0].ID
	}
	// This goes by what was measured. By the verdict, a killed job would count only if it did badly.
	// A loss outside MPI is in no finding, so its job would lower the share lost.
	if len(report.Findings) > 0 || report.Ledger.CanBeJudged() && !report.Ledger.IsMostlyUnseen() && report.Outside == nil {
		record.JudgedCoreSeconds = record.CoreSeconds
	}
	for _, loss := range record.Details.Losses {
		record.LostCoreSeconds += loss.CoreSeconds
	}
	if !record.arePlausible() {
		return Record{}, errors.New("its figures are negative or beyond all measure")
	}
	return record, nil
}

// heaviestProgram passes over the processes that have no name.
func heaviestProgram(p *profile.Profile) string {
	samples, _ := profile.Find[profile.Samples](p)
	for _, found := range samples.Programs {
		if found.Name != "" {
			return found.Name
		}
	}
	return ""
}

// patternOf leaves sizes out, so that like jobs share a name. Part of a matrix has no pattern.
func patternOf(world *summary.World) string {
	switch found := world.Pattern; {
	case found.TotalBytes == 0 || world.MeasuredRanks < world.Ranks:
		return ""
	case found.Irregular || len(found.Terms) == 0:
		return "irregular"
	case len(found.Terms[0].Periodic) > 0:
		return fmt.Sprintf("%d-D %s", len(found.Terms[0].Dims), found.Terms[0].Kind)
	default:
		return found.Terms[0].Kind
	}
}

func sumsOf(world *summary.World) *Sums {
	families, sent := world.Ledger.FamilySeconds(), world.Traffic()
	sent.Add(world.OffMatrix.Other)
	sent.Add(world.OffMatrix.OtherWorlds)
	s := &Sums{
		Ranks: uint64(world.MeasuredRanks), RankSeconds: world.RankSeconds, MPISeconds: world.MPISeconds, WaitSeconds: world.WaitSeconds,
		CollectiveSeconds: families[profile.FamilyCollective], IOSeconds: families[profile.FamilyIO],
		Messages: float64(sent.Messages), MessageBytes: float64(sent.Bytes),
	}
	for _, family := range slices.Sorted(maps.Keys(families)) { // in one order, for the same sum each time
		if profile.IsPointToPoint(family) {
			s.PointToPointSeconds += families[family]
		}
	}
	for _, call := range world.Calls {
		s.BytesSent += float64(call.BytesSent)
	}
	// Killed ranks cover different times.
	if world.Ledger.CanBeJudged() && world.KilledRanks == 0 {
		ranks := float64(world.Ranks)
		for _, rank := range world.PerRank {
			s.UsefulSeconds += max(0, rank.Outside())
			s.SlowestSeconds, s.SpanSeconds = max(s.SlowestSeconds, rank.Outside()*ranks), max(s.SpanSeconds, rank.Seconds*ranks)
		}
	}
	s.setEvents(world)
	return s
}

// setEvents goes by the report's rates, which exist only where every rank has the events.
func (s *Sums) setEvents(world *summary.World) {
	for name, event := range world.PAPI {
		if ipc := world.Rates.IPCOutside; ipc != nil && event.Outside != nil && profile.MeaningOf(name) == profile.Cycles {
			s.Instructions, s.Cycles = new(*ipc**event.Outside), new(*event.Outside)
		}
	}
	if rate := world.Rates.Flops; rate != nil {
		s.Flops, s.FlopSeconds = new(*rate*world.RankSeconds/float64(world.MeasuredRanks)), new(world.RankSeconds)
	}
}

// label makes a name fit a column, and safe wherever it is shown: valid, on one line, and with no terminal escapes.
func label(text string) string {
	const longest = 100
	runes := []rune(strings.Join(strings.Fields(text), " "))
	runes = runes[:min(len(runes), longest)]
	for i, r := range runes {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			runes[i] = unicode.ReplacementChar
		}
	}
	return string(runes)
}
