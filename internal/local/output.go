package local

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"commprof/internal/analysis/summary"
	"commprof/internal/atomicfile"
	"commprof/internal/profile"
	"commprof/report"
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
	err := os.MkdirAll(writable, 0o777)
	if err == nil {
		err = unix.Access(writable, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return output{}, fmt.Errorf("cannot write to the output folder %s: %w", folder, err)
	}
	return o, nil
}

func newOutput() (output, error) {
	stem := time.Now().Format("commprof-20060102-150405")
	for name, attempt := stem, 2; ; name, attempt = fmt.Sprintf("%s-%d", stem, attempt), attempt+1 {
		if err := os.Mkdir(name, 0o777); err == nil {
			return output{folder: name}, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return output{}, fmt.Errorf("cannot make an output folder here, so name one with -o DIR: %w", err)
		}
	}
}

func (o output) writeProfile(p *profile.Profile) error {
	data, err := p.Encode()
	if err != nil {
		return err
	}
	return atomicfile.Write(cmp.Or(o.part, filepath.Join(o.folder, profile.FileName)), data, 0o666)
}

func (o output) discardPart() {
	if o.part != "" {
		_ = os.Remove(o.part)
	}
}

func (o output) write(p *profile.Profile, request Request) error {
	if err := o.writeProfile(p); err != nil {
		return err
	}
	if o.part == "" {
		return o.writeReports(summary.Of(p), request)
	}
	if !o.quiet {
		_, _ = fmt.Fprintln(request.Log, "commprof: for the report, run: commprof report", quote(o.folder))
	}
	return nil
}

func (o output) writeReports(figures *summary.Report, request Request) error {
	for _, name := range []string{"report.txt", "report.html", "report.pdf"} {
		content, err := report.Render(figures, report.FormatOf(name))
		if err != nil {
			return err
		}
		if err := atomicfile.Write(filepath.Join(o.folder, name), content, 0o666); err != nil {
			return err
		}
		if report.FormatOf(name) == report.Text {
			_, _ = fmt.Fprintf(request.Log, "\n%s\n", content)
		}
	}
	for _, world := range figures.Worlds {
		if world.MeasuredRanks < world.Ranks {
			_, _ = fmt.Fprintf(request.Log, "commprof: some ranks are missing. If they ran on other nodes, get them all with:\n  %s\n  commprof report %s\n",
				perRankCommand(request.Command, world.Program, o.folder), quote(o.folder))
			break
		}
	}
	_, _ = fmt.Fprintf(request.Log, "commprof: the profile and report.{txt,html,pdf} are in %s\n", o.folder)
	return nil
}
