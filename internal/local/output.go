package local

import (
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

// output is the folder that results go to.
type output string

// prepareOutput runs before the command, so that a bad folder costs no run.
func prepareOutput(folder string) (output, error) {
	_, perRank := launcherRank()
	if folder == "" && perRank {
		return "", errors.New("under a launcher, all ranks need one folder to write to: add -o DIR")
	}
	if folder == "" {
		return newOutput()
	}
	writable := folder
	if perRank {
		writable = filepath.Join(folder, partsFolder)
	}
	err := os.MkdirAll(writable, 0o777)
	if err == nil {
		err = unix.Access(writable, unix.W_OK|unix.X_OK)
	}
	if err != nil {
		return "", fmt.Errorf("cannot write to the output folder %s: %w", folder, err)
	}
	return output(folder), nil
}

func newOutput() (output, error) {
	stem := time.Now().Format("commprof-20060102-150405")
	for name, attempt := stem, 2; ; name, attempt = fmt.Sprintf("%s-%d", stem, attempt), attempt+1 {
		if err := os.Mkdir(name, 0o777); err == nil {
			return output(name), nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("cannot make an output folder here, so name one with -o DIR: %w", err)
		}
	}
}

func (o output) write(p *profile.Profile, request Request) error {
	data, err := p.Encode()
	if err != nil {
		return err
	}
	if rank, perRank := launcherRank(); perRank {
		err := atomicfile.Write(filepath.Join(string(o), partsFolder, fmt.Sprintf("rank-%d-%s.commprof", rank, rand.Text())), data, 0o666)
		if err == nil && rank == 0 {
			_, _ = fmt.Fprintln(request.Log, "commprof: for the report, run: commprof report", quote(string(o)))
		}
		return err
	}
	if err := atomicfile.Write(filepath.Join(string(o), profile.FileName), data, 0o666); err != nil {
		return err
	}
	return o.writeReports(summary.Of(p), request)
}

func (o output) writeReports(figures *summary.Report, request Request) error {
	for _, name := range []string{"report.txt", "report.html", "report.pdf"} {
		content, err := report.Render(figures, report.FormatOf(name))
		if err != nil {
			return err
		}
		if err := atomicfile.Write(filepath.Join(string(o), name), content, 0o666); err != nil {
			return err
		}
		if report.FormatOf(name) == report.Text {
			_, _ = fmt.Fprintf(request.Log, "\n%s\n", content)
		}
	}
	for _, world := range figures.Worlds {
		if world.MeasuredRanks < world.Ranks {
			_, _ = fmt.Fprintf(request.Log, "commprof: ranks on other nodes are out of reach from here. To get them all, run:\n  %s\n  commprof report %s\n",
				perRankCommand(request.Command, world.Program, string(o)), quote(string(o)))
			break
		}
	}
	_, _ = fmt.Fprintf(request.Log, "commprof: the profile and report.{txt,html,pdf} are in %s\n", string(o))
	return nil
}
