package local

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"commprof/analysis"
	"commprof/analysis/replay"
	"commprof/analysis/summary"
	"commprof/internal/atomicfile"
	"commprof/local/launcher"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/report"
	"commprof/report/view/reasons"
)

// partsFolder holds one file from each rank that was started through commprof run.
const partsFolder = "parts"

// output is where results go.
type output struct {
	folder string
	part   string // this rank's file; empty unless a launcher started us
	quiet  bool   // one rank speaks for all
}

// prepareOutput runs before the command, so that a bad folder costs no run.
func prepareOutput(folder string) (output, error) {
	rank, perRank := launcherRank()
	if folder == "" && perRank {
		return output{}, errors.New("under a launcher, all ranks need one folder to write to: add -o DIR")
	}
	if folder == "" {
		return newOutput()
	}
	o, writable := output{folder: folder}, folder
	if perRank {
		writable = filepath.Join(folder, partsFolder)
		o.part, o.quiet = filepath.Join(writable, fmt.Sprintf("rank-%d-%s.commprof", rank, rand.Text())), rank != 0
	}
	return o, makeWritable(writable, folder)
}

func makeWritable(writable, folder string) error {
	err := os.MkdirAll(writable, 0o777)
	if err == nil {
		err = unix.Access(writable, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return fmt.Errorf("cannot write to the output folder %s: %w", folder, err)
	}
	return nil
}

func newOutput() (output, error) {
	name, err := NewFolder("commprof")
	if err != nil {
		return output{}, fmt.Errorf("cannot make an output folder here, so name one with -o DIR: %w", err)
	}
	return output{folder: name}, nil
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

func (o output) writeProfile(p *profile.Profile) error {
	data, err := p.EncodeStream()
	if err != nil {
		return err
	}
	return atomicfile.Copy(cmp.Or(o.part, filepath.Join(o.folder, profile.FileName)), data, 0o666)
}

func (o output) discardPart() {
	if o.part != "" {
		_ = os.Remove(o.part)
	}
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
		p.Gaps = append(p.Gaps, profile.Gap{Reason: reason.ReplayInterrupted, Name: launcher.Quote(o.folder)})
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
		defer func() {
			_, _ = fmt.Fprintln(request.Log, "commprof: the traces were not kept.", reasons.Say(*lost).Why)
		}()
	}
	if o.part == "" {
		if p.TraceBytes() > 0 {
			p = o.replay(ctx, p, lost)
		}
		return o.report(analysis.Of(p, request.Settings.Advice), request)
	}
	if !o.quiet {
		_, _ = fmt.Fprintln(request.Log, "commprof: for the report, run: commprof report", launcher.Quote(o.folder))
	}
	return nil
}

func reportNames() []string { return []string{"report.txt", "report.html", "report.pdf"} }

// writeReports returns the one that is text, even if a later one fails.
func (o output) writeReports(figures *summary.Report) (text []byte, err error) {
	for _, name := range reportNames() {
		content, err := report.Render(figures, report.FormatOf(name))
		if err != nil {
			return text, err
		}
		if err := atomicfile.Write(filepath.Join(o.folder, name), content, 0o666); err != nil {
			return text, err
		}
		if report.FormatOf(name) == report.Text {
			text = content
		}
	}
	return text, nil
}

func (o output) report(figures *summary.Report, request Request) error {
	text, err := o.writeReports(figures)
	if text != nil {
		_, _ = fmt.Fprintf(request.Log, "\n%s\n", text)
	}
	if err != nil {
		return err
	}
	for _, world := range figures.Worlds {
		if world.MeasuredRanks < world.Ranks {
			_, _ = fmt.Fprintf(request.Log, "commprof: some ranks are missing. If they ran on other nodes, get them all with:\n  %s\n  commprof report %s\n",
				perRankCommand(request.Command, world.Program, o.folder), launcher.Quote(o.folder))
			break
		}
	}
	_, _ = fmt.Fprintf(request.Log, "commprof: the profile and report.{txt,html,pdf} are in %s\n", o.folder)
	return nil
}
