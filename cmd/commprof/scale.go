package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"commprof/analysis/scaling"
	"commprof/profile"
	"commprof/report"
	"commprof/report/document"
	"commprof/report/view/scale"
)

type scaleFlags struct {
	output
	question scaling.Question
	program  string
	sizes    []float64
}

func scaleCommand(load loadConfig) *cobra.Command {
	flags := scaleFlags{question: scaling.Question{Efficiency: 0.8}}
	command := &cobra.Command{
		Use:   "scale JOBID|FILE|DIR...",
		Short: "Model how a program scales, and forecast larger runs",
		Long: `Model how run time, calls and call sites grow with the ranks, and with the problem size given as --profile-comm=size=N.
Give runs at 5 or more values. FILE is a profile, or Extra-P's text, JSON, JSON Lines or TaLPas; - is standard input.`,
		Example: `  commprof scale 1201 1202 1203 1204 1205
  commprof scale runs/* --at 4096 --efficiency 70% -o scaling.html
  commprof scale 1201 1202 1203 1204 1205 -o for-extra-p.jsonl
  commprof scale measurements.jsonl --format json`,
		RunE: func(command *cobra.Command, arguments []string) error { return flags.run(command, load, arguments) },
	}
	flags.addDrawn(command, report.JSONLines)
	set := command.Flags()
	set.Lookup("format").Usage = "`FORMAT`: text, json, html, pdf, " +
		"or jsonl for the measurements as Extra-P reads them (default by the extension of -o, else text)"
	set.Func("at", "forecast this `RUN`: 4096, or ranks=4096,size=1e6 (default 8 times the largest)", flags.setTarget)
	set.Func("efficiency", "find the largest run that keeps this `SHARE` (default 80%)", flags.setEfficiency)
	set.Func("scaling", "`KIND`: weak if each rank's work stays the same, "+
		"strong if the whole problem does (default by the sizes, else by the times)", flags.setScaling)
	set.Func("sizes", "the problem's size in each job or profile, as a comma `LIST`, in place of size=N", flags.setSizes)
	set.StringVar(&flags.program, "program", "", "model the runs of this `NAME` (default the one with the most rank time)")
	set.StringVar(&flags.question.Ranks, "ranks-are", "",
		"the parameter `NAME` that counts ranks in Extra-P's files (default p, ranks, procs and the like)")
	set.StringVar(&flags.question.Metric, "metric", "", "forecast this `NAME`, such as bytes_sent (default time)")
	return command
}

func positiveNumber(text string) (float64, error) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || !(value >= 1e-30 && value <= 1e30) {
		return 0, fmt.Errorf("%q is not a number above 0, such as 4096 or 1e6", text)
	}
	return value, nil
}

func (f *scaleFlags) setTarget(list string) (err error) {
	if f.question.At == nil {
		f.question.At = map[string]float64{}
	}
	for item := range strings.SplitSeq(list, ",") {
		cut := strings.LastIndex(item, "=")
		name := strings.TrimSpace(item[:max(0, cut)])
		if _, twice := f.question.At[name]; twice || cut < 0 && item != list {
			return errors.New("give one number without commas, or each parameter once, as in ranks=4096,size=1e6")
		}
		if f.question.At[name], err = positiveNumber(item[cut+1:]); err != nil {
			return err
		}
	}
	return nil
}

func (f *scaleFlags) setEfficiency(text string) error {
	number, isPercent := strings.CutSuffix(text, "%")
	share, err := positiveNumber(number)
	if isPercent || share > 1 {
		share /= 100
	}
	if err != nil || share >= 1 {
		return errors.New("give a share between 0 and 100%, such as 70% or 0.7")
	}
	f.question.Efficiency = math.Round(share*1e9) / 1e9
	return nil
}

func (f *scaleFlags) setScaling(kind string) error {
	if f.question.Scaling = strings.ToLower(kind); f.question.Scaling != scaling.Weak && f.question.Scaling != scaling.Strong {
		return errors.New("the kinds are weak and strong")
	}
	return nil
}

func (f *scaleFlags) setSizes(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		size, err := positiveNumber(item)
		if err != nil {
			return err
		}
		f.sizes = append(f.sizes, size)
	}
	return nil
}

func (f *scaleFlags) run(command *cobra.Command, load loadConfig, sources []string) error {
	if len(sources) == 0 {
		return errors.New("give the runs' job ids, files or folders, as in: commprof scale 1201 1202 1203 1204 1205")
	}
	if f.sizes != nil && len(f.sizes) != len(sources) {
		return fmt.Errorf("--sizes has %d numbers for %d jobs or files: give one for each, in the same order", len(f.sizes), len(sources))
	}
	if err := f.check(); err != nil {
		return err
	}
	experiment, err := f.gather(command, load, sources)
	if err != nil {
		return err
	}
	if f.format == report.JSONLines {
		for _, note := range scale.Notes(experiment.Notes) {
			command.PrintErrln(document.Sentence(note))
		}
		return f.path.write(command, document.SafeJSON(experiment.Lines()))
	}
	study, err := scaling.Of(experiment, f.question)
	if err != nil {
		return err
	}
	return f.print(command, scale.JSONOf(study), scale.Document(study, f.format == report.Text))
}

func (f *scaleFlags) gather(command *cobra.Command, load loadConfig, sources []string) (*scaling.Experiment, error) {
	var experiment scaling.Experiment
	sizes := make([]float64, len(sources))
	copy(sizes, f.sizes)
	for i, source := range sources {
		if slices.Contains(sources[:i], source) {
			return nil, fmt.Errorf("%s is given twice, which would pass for a repeat without noise", source)
		}
		found, err := (*profile.Profile)(nil), profile.ErrNotProfile
		if source != "-" && !isPipe(source) { // telling the two apart would use up the start of a pipe
			found, err = new(runFlag).findProfile(command, load, source)
		}
		switch {
		case errors.Is(err, profile.ErrNotProfile) && f.sizes == nil:
			err = readExtraP(command, &experiment, source)
		case errors.Is(err, profile.ErrNotProfile):
			err = fmt.Errorf("--sizes is for jobs and profiles, and %s is neither", source)
		case err == nil:
			experiment.AddProfile(source, found, sizes[i])
		}
		if err != nil {
			return nil, err
		}
	}
	err := experiment.ChooseRuns(f.program)
	if errors.Is(err, scaling.ErrNoRuns) {
		err = fmt.Errorf("%w. %s", err, strings.Join(scale.Notes(experiment.Notes), " "))
	}
	return &experiment, err
}

func readExtraP(command *cobra.Command, experiment *scaling.Experiment, source string) error {
	in, name := command.InOrStdin(), "standard input"
	if source != "-" {
		file, err := os.Open(source)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		in, name = file, source
	}
	if err := experiment.Read(in); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
