package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"commprof/analysis"
	"commprof/analysis/replay"
	"commprof/analysis/summary"
	"commprof/internal/atomicfile"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/profile/saved"
	"commprof/report"
	"commprof/report/view/reasons"
)

// output is where results go.
type output struct {
	folder string
	part   string // this rank's file; empty unless a launcher started us
	quiet  bool   // one rank speaks for all
}

// prepareOutput runs before the command, so that a bad folder costs no run.
func prepareOutput(folder string) (output, error) {
	switch rank, perRank := launcherRank(); {
	case perRank && folder == "":
		return output{}, errors.New("under a launcher, all ranks need one folder to write to: add -o DIR")
	case perRank:
		part := filepath.Join(folder, saved.PartsFolder, fmt.Sprintf("rank-%d-%s.commprof", rank, rand.Text()))
		o := output{folder: folder, part: part, quiet: rank != 0}
		return o, o.create()
	case folder != "":
		return output{folder: folder}, output{folder: folder}.create()
	}
	name, err := NewFolder("commprof")
	if err != nil {
		return output{}, fmt.Errorf("cannot make an output folder here, so name one with -o DIR: %w", err)
	}
	return output{folder: name}, nil
}

func (o output) profilePath() string {
	return cmp.Or(o.part, filepath.Join(o.folder, profile.FileName))
}

func (o output) create() error {
	parent := filepath.Dir(o.profilePath())
	if err := cmp.Or(os.MkdirAll(parent, 0o777), unix.Access(parent, unix.W_OK|unix.X_OK)); err != nil {
		return fmt.Errorf("cannot write to the output folder %s: %w", o.folder, err)
	}
	return nil
}

// NewFolder makes PREFIX-DATE-TIME in the current folder.
func NewFolder(prefix string) (string, error) {
	stem := prefix + time.Now().Format("-20060102-150405")
	for name, attempt := stem, 2; ; name, attempt = fmt.Sprintf("%s-%d", stem, attempt), attempt+1 {
		if err := os.Mkdir(name, 0o777); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
}

// writeWhatFits gives up the traces before the profile, as a quota or `ulimit -f` may demand. It then says why they are lost.
func (o output) writeWhatFits(p *profile.Profile) (lost *profile.Gap, err error) {
	if err = saved.Write(o.profilePath(), p); err == nil || p.TraceBytes() == 0 {
		return nil, err
	}
	lost = &profile.Gap{Reason: reason.TracesDidNotFit, Bytes: uint64(p.TraceBytes()), Detail: err.Error()}
	return lost, saved.Write(o.profilePath(), p.WithoutTraces(*lost))
}

// replay adds what the traces show. It may be long, so a signal cuts it short.
func (o output) replay(ctx context.Context, p *profile.Profile, lost *profile.Gap) *profile.Profile {
	ctx, stop := signal.NotifyContext(ctx, unix.SIGINT, unix.SIGTERM)
	defer stop()
	err := replay.Annotate(ctx, p)
	if lost != nil {
		p = p.WithoutTraces(*lost)
	}
	if err == nil {
		_ = saved.Write(o.profilePath(), p) // with no room for a second copy the first stays, and its reader replays it
	} else if lost == nil {
		p.Gaps = append(p.Gaps, profile.Gap{Reason: reason.ReplayInterrupted, Name: words.Shell(o.folder)})
	}
	return p
}

func (o output) write(ctx context.Context, p *profile.Profile, request Request) error {
	// The trace is on the disk before its replay begins, which may take longer than a time limit leaves.
	lost, err := o.writeWhatFits(p)
	if err != nil {
		return err
	}
	if lost != nil {
		defer request.say("the traces were not kept. %s", reasons.Say(*lost).Why) // after the report, to be seen
	}
	if o.part != "" {
		if !o.quiet {
			request.say("for the report, run: commprof report %s", words.Shell(o.folder))
		}
		return nil
	}
	if p.TraceBytes() > 0 {
		p = o.replay(ctx, p, lost)
	}
	figures := analysis.Of(p, request.Settings.Advice)
	if err := o.writeReports(figures, request.Log); err != nil {
		return err
	}
	if at := slices.IndexFunc(figures.Worlds, func(world summary.World) bool { return world.MeasuredRanks < world.Ranks }); at >= 0 {
		request.say("some ranks are missing. If they ran on other nodes, get them all with:\n  %s\n  commprof report %s",
			perRankCommand(request.Command, figures.Worlds[at].Program, o.folder), words.Shell(o.folder))
	}
	request.say("the profile and report.{txt,html,pdf} are in %s", o.folder)
	return nil
}

func (o output) reportPaths() []string {
	stem := filepath.Join(o.folder, "report")
	return []string{stem + ".txt", stem + ".html", stem + ".pdf"}
}

// writeReports shows the one that is text, even if a later one fails.
func (o output) writeReports(figures *summary.Report, show io.Writer) error {
	for _, path := range o.reportPaths() {
		content, err := report.Render(figures, report.FormatOf(path))
		if err == nil {
			err = atomicfile.Write(path, content, 0o666)
		}
		if err != nil {
			return err
		}
		if report.FormatOf(path) == report.Text {
			_, _ = fmt.Fprintf(show, "\n%s\n", content)
		}
	}
	return nil
}
