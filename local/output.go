package local

import (
	"cmp"
	"context"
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
	"commprof/internal/userfile"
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
	files  *userfile.Set // the profile and its reports
	part   string        // this rank's file; empty unless a launcher started us
	quiet  bool          // one rank speaks for all
}

func outputTo(folder string) output {
	return output{folder: folder, files: userfile.NewSet(folder, userfile.Private, fileNames()...)}
}

func fileNames() []string   { return append([]string{profile.FileName}, reportNames()...) }
func reportNames() []string { return []string{"report.txt", "report.html", "report.pdf"} }

// prepareOutput runs before the command, so that a bad folder costs no run.
func prepareOutput(folder string) (output, error) {
	switch rank, perRank := launcherRank(); {
	case perRank && folder == "":
		return output{}, errors.New("under a launcher, all ranks need one folder to write to: add -o DIR")
	case perRank:
		o := output{folder: folder, part: saved.NewPartPath(folder, rank, slurmRun()), quiet: rank != 0}
		return o, o.create()
	case folder != "":
		return outputTo(folder), outputTo(folder).create()
	}
	name, err := NewFolder("commprof")
	if err != nil {
		return output{}, fmt.Errorf("cannot make an output folder here, so name one with -o DIR: %w", err)
	}
	return outputTo(name), nil
}

func (o output) profilePath() string {
	return cmp.Or(o.part, filepath.Join(o.folder, profile.FileName))
}

func (o output) create() error {
	parent := filepath.Dir(o.profilePath())
	if err := cmp.Or(os.MkdirAll(parent, userfile.PrivateFolder), unix.Access(parent, unix.W_OK|unix.X_OK)); err != nil {
		return fmt.Errorf("cannot write to the output folder %s: %w", o.folder, err)
	}
	return nil
}

// NewFolder makes PREFIX-DATE-TIME in the current folder.
func NewFolder(prefix string) (string, error) {
	stem := prefix + time.Now().Format("-20060102-150405")
	for name, attempt := stem, 2; ; name, attempt = fmt.Sprintf("%s-%d", stem, attempt), attempt+1 {
		if err := os.Mkdir(name, userfile.PrivateFolder); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
}

func (o output) writeProfile(p *profile.Profile) error {
	if o.part != "" {
		return saved.Write(o.part, p) // no one else has its random name, and thousands of ranks must not queue for the folder
	}
	return o.files.Write(profile.FileName, saved.Content(p))
}

// writeWhatFits gives up the traces before the profile, as a quota or `ulimit -f` may demand. It then says why they are lost.
func (o output) writeWhatFits(p *profile.Profile) (lost *profile.Gap, err error) {
	if err = o.writeProfile(p); err == nil || p.TraceBytes() == 0 {
		return nil, err
	}
	lost = &profile.Gap{Reason: reason.TracesDidNotFit, Bytes: uint64(p.TraceBytes()), Detail: err.Error()}
	return lost, o.writeProfile(p.WithoutTraces(*lost))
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
		_ = o.writeProfile(p) // with no room for a second copy the first stays, and its reader replays it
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
	defer func() { o.files.Moves.Say(request.Log) }()
	if p.TraceBytes() > 0 {
		p = o.replay(ctx, p, lost)
	}
	figures := analysis.Of(p, request.Settings.Advice)
	if err := o.writeReports(figures, request.Log); err != nil {
		return err
	}
	if at := slices.IndexFunc(figures.Worlds, func(world summary.World) bool { return world.MeasuredRanks < world.Ranks }); at >= 0 {
		request.say("some ranks are missing. If they ran on other nodes, get them all with:\n  %s\n  commprof report %s",
			perRankCommand(Shown(request.Command), figures.Worlds[at].Program, o.folder), words.Shell(o.folder))
	}
	request.say("the profile and report.{txt,html,pdf} are in %s", o.folder)
	return nil
}

// writeReports shows the one that is text, even if a later one fails.
func (o output) writeReports(figures *summary.Report, show io.Writer) error {
	for _, name := range reportNames() {
		content, err := report.Render(figures, report.FormatOf(name))
		if err == nil {
			err = o.files.Write(name, userfile.Bytes(content))
		}
		if err != nil {
			return err
		}
		if report.FormatOf(name) == report.Text {
			_, _ = fmt.Fprintf(show, "\n%s\n", content)
		}
	}
	return nil
}
