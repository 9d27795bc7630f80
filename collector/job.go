package collector

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"commprof/collector/node"
	"commprof/collector/processes"
	"commprof/collector/rundir"
	"commprof/collector/symbols"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/store"
)

// job carries one job's steps and ranks from the run directory to the spool.
type job struct {
	services
	folder       rundir.Job
	feed         feed
	lookUps      map[int64]*lookUp // by the batch step's start
	ranks        *Ranks
	pace         Pace
	network      *node.Watch
	processes    *processes.Watch
	firstStep    time.Time // since the network was last spooled
	sent         int64     // bytes, besides traces
	traces       traceBudget
	saidReadOnly bool
	announced    map[string]bool
	programs     map[string]bool // whose ranks were seen
}

func newJob(folder rundir.Job, shared services) *job {
	ranks := WatchRanks(folder.Ranks(), folder.UID)
	ranks.most = int(min(shared.settings.Collector.JobLimit/segment.Size, maxFiles))
	ranks.mostTrace = shared.settings.Probe.TraceLimit
	return &job{
		services: shared, folder: folder, ranks: ranks, feed: feed{publisher: shared.publisher, folder: folder},
		pace: Pace{Start: time.Now()}, network: node.Start(node.Kernel(), folder.ID, time.Now()),
		traces: newTraceBudget(shared.settings.Probe.TraceJobLimit), processes: processes.Start(folder.Ranks(), time.Now()),
		lookUps: map[int64]*lookUp{}, announced: map[string]bool{}, programs: map[string]bool{},
	}
}

// advance spools what is new. It reports whether the job's folder is gone.
//
// Steps are read before ranks and spooled after them, so the server never
// learns that a step has ended before it has the step's ranks.
func (j *job) advance(ctx context.Context) (done bool, err error) {
	listed := time.Now().UTC()
	records, err := j.folder.Steps()
	if err != nil {
		return false, err
	}
	// A segment's own word for its layout would let any user keep a folder from being cleared.
	for _, record := range records {
		if record.Layout > segment.Version {
			return false, fmt.Errorf("its probe writes layout %d, and this collector reads %d: restart the collector from the newer commprof", record.Layout, segment.Version)
		}
	}
	if j.firstStep.IsZero() && len(records) > 0 {
		j.firstStep = records[0].Start
	}
	running := false
	for _, record := range records {
		if !record.Ended {
			running, j.feed.step, j.feed.helper = true, record, j.asOwner(record)
		}
		// A short job's last parts wait a moment for its address, and go together.
		if j.mailAddress(ctx, record) == nil && record.Ended {
			return false, nil
		}
	}
	if len(records) > 0 {
		if err := j.spoolReadOnly(ctx, records[len(records)-1], running); err != nil {
			return false, err
		}
		if !running {
			j.processes.Wait()
		}
		if more, err := j.spoolRanks(ctx, records, !running); err != nil || more && !running {
			return false, err
		}
		j.lookAtProcesses(ctx, records)
		if err := j.spoolNetwork(ctx, records, running); err != nil {
			return false, err
		}
	}
	// The latest go first, so that a batch step closes after all that ran within it.
	for _, record := range slices.Backward(records) {
		if err := j.spoolStep(ctx, record, listed); err != nil {
			return false, err
		}
	}
	if running {
		return false, nil
	}
	return j.folder.Remove()
}

// spoolReadOnly speaks for ranks that could not even leave a marker. A job that has ended may have done so before the fault.
func (j *job) spoolReadOnly(ctx context.Context, record rundir.Record, running bool) error {
	if j.saidReadOnly || !j.folder.IsReadOnly() {
		return nil
	}
	gap := profile.Gap{
		What: "Any ranks that started on " + record.Node + " after a fault there", LostRanks: running,
		Why: "They ran untouched. The file system of the node's run directory had become read-only. Tell your administrators.",
	}
	err := j.put(ctx, &profile.Profile{Gaps: []profile.Gap{gap}}, record.Node, record.Start, "read-only")
	j.saidReadOnly = err == nil
	return err
}

func (j *job) lookAtProcesses(ctx context.Context, records []rundir.Record) {
	if !j.processes.IsDue(time.Now()) {
		return
	}
	var roots []int
	for _, record := range records {
		if !record.Ended && !record.NoRoom && processes.IsNamed(record.Process, "slurmstepd") {
			roots = append(roots, record.Process)
		}
	}
	j.processes.Look(ctx, j.feed.helper, roots, j.ranks.Processes(), time.Now())
}

func (j *job) asOwner(record rundir.Record) symbols.Helper {
	return j.helper.As(&syscall.Credential{Uid: j.folder.UID, Gid: record.GID, Groups: record.Groups})
}

func (j *job) spoolRanks(ctx context.Context, records []rundir.Record, final bool) (more bool, err error) {
	latest := records[len(records)-1]
	harvest, err := j.ranks.Harvest(latest.Node, final)
	if err != nil {
		return false, err
	}
	// A step that began during the harvest may have ranks in it that are still running.
	if final {
		if now, err := j.folder.Steps(); err != nil || len(now) != len(records) {
			return true, err
		}
	}
	worlds := harvest.Merged().Worlds
	if len(worlds) > 0 {
		j.pace.Quicken(time.Now())
	}
	for i := range records {
		if err := j.spoolHarvest(ctx, harvest, worlds, records, i); err != nil {
			return false, err
		}
	}
	err = harvest.Discard()
	if harvest.More && final {
		j.pace.Quicken(time.Now())
	}
	return harvest.More, err
}

// spoolHarvest takes what dates from one step's start to the next's. After an outage, a harvest can span a requeue.
func (j *job) spoolHarvest(ctx context.Context, harvest *Harvest, worlds []*profile.World, records []rundir.Record, index int) error {
	record := records[index]
	outside := func(at time.Time) bool {
		return index > 0 && at.Before(record.Start) || index+1 < len(records) && !at.Before(records[index+1].Start)
	}
	worlds = slices.DeleteFunc(slices.Clone(worlds), func(world *profile.World) bool { return outside(world.Start) })
	gaps := []*profile.Profile{{Gaps: j.asOwner(record).Name(ctx, worlds)}}
	if ctx.Err() != nil {
		return ctx.Err() // shutting down: the next start will name the sites
	}
	for _, world := range worlds {
		if err := j.spoolWorld(ctx, world, record); err != nil {
			return err
		}
		if len(j.programs) < maxFiles {
			j.programs[world.Program] = true
		}
	}
	for _, find := range harvest.Finds {
		if !outside(find.At) {
			gaps = append(gaps, &profile.Profile{Gaps: find.Gaps})
		}
	}
	if part := profile.Merge(gaps...); len(part.Gaps) > 0 {
		return j.put(ctx, part, record.Node, record.Start, "gaps", part.Gaps)
	}
	return nil
}

// spoolWorld keeps one job from filling the database, which holds its parts until it ends.
func (j *job) spoolWorld(ctx context.Context, world *profile.World, record rundir.Record) error {
	const why = "One node alone had sent more than the site keeps of a job."
	room := j.traces // taken only once the part is safe, as a failure is tried again
	part := room.admit(world)
	switch limit := j.settings.Retention.JobLimit; {
	case j.sent > 2*limit:
		part = &profile.Profile{Gaps: []profile.Gap{{What: "The job's later programs on " + record.Node, Why: why, LostRanks: true}}}
		return j.put(ctx, part, record.Node, record.Start, "too much")
	case j.sent > limit:
		part = part.Shrink((*profile.Profile).Weight, profile.Budget{}, why)
	}
	err := j.put(ctx, part, record.Node, world.Start, "world", world.Key)
	if err == nil {
		j.traces = room
	}
	return err
}

// spoolNetwork closes the node's counters when the job's last step here has ended.
func (j *job) spoolNetwork(ctx context.Context, records []rundir.Record, running bool) error {
	if running {
		return nil
	}
	latest, now := records[len(records)-1], time.Now()
	part := j.network.Finish(latest.Node, now)
	if j.network.Began().Sub(j.firstStep) > 2*Interval {
		// Counts since some unknown point would pass for the whole job's.
		part = &profile.Profile{Gaps: []profile.Gap{{
			What: "The network counters of " + latest.Node, BesideMPI: true,
			Why: "Its collector was not running when the job began there. Tell your administrators if it happens again.",
		}}}
	}
	if err := j.put(ctx, part, latest.Node, latest.Start, "node"); err != nil {
		return err
	}
	j.network, j.firstStep = node.Start(node.Kernel(), j.folder.ID, now), time.Time{}
	return nil
}

// spoolStep announces a running step, so that the server can read the mail address in time, or closes an ended one.
func (j *job) spoolStep(ctx context.Context, record rundir.Record, listed time.Time) error {
	asked := j.mailAddress(ctx, record)
	isNews := asked != nil && asked.address != "" && !asked.sent
	if !record.Ended && j.announced[record.ID] && !isNews {
		return nil
	}
	part := &profile.Profile{Steps: []profile.Step{record.Step}}
	if asked != nil {
		part.Steps[0].MailUser = asked.address
	}
	if record.Ended {
		part.Steps[0].SeenEnded = listed
	}
	if record.Ended && !slices.ContainsFunc(record.Command, func(word string) bool { return j.programs[filepath.Base(word)] }) {
		part.Gaps = j.asOwner(record).Inspect(ctx, symbols.Command{Words: record.Command, Directory: record.Directory, Path: record.Path})
	}
	part.Gaps = append(part.Gaps, stepGaps(record)...)
	subject := []any{"step", record.ID, record.Ended}
	if isNews && !record.Ended {
		subject = append(subject, "address")
	}
	if err := j.put(ctx, part, record.Node, record.Start, subject...); err != nil {
		return err
	}
	if isNews {
		asked.sent = true
	}
	if !record.Ended {
		j.announced[record.ID] = true
		j.pace.Quicken(time.Now())
		return nil
	}
	delete(j.announced, record.ID)
	if record.ID == "batch" {
		j.feed.end()
	}
	return record.Forget()
}

func stepGaps(record rundir.Record) []profile.Gap {
	switch {
	case record.NoRoom:
		return []profile.Gap{overQuota()}
	case record.Damaged:
		return []profile.Gap{{
			What: "The options and command of step " + record.ID, BesideMPI: true, Why: "Its record on " + record.Node + " was damaged. Its ranks are counted.",
		}}
	default:
		return nil
	}
}

// put derives the part's id from what it is about, so that spooling it again after a crash does no harm.
func (j *job) put(ctx context.Context, part *profile.Profile, host string, at time.Time, subject ...any) error {
	id := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %q %d %v", j.settings.Cluster, j.folder.ID, j.folder.UID, host, at.UnixNano(), subject))
	header := store.Part{
		ID: hex.EncodeToString(id[:16]), Cluster: j.settings.Cluster, JobID: j.folder.ID, UID: j.folder.UID, Node: host, At: at.Unix(),
	}
	size, err := j.uploader.put(ctx, header, part)
	j.sent += int64(size)
	return err
}
