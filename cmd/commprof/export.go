package main

import (
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"commprof/analysis"
	"commprof/analysis/summary"
	"commprof/internal/userfile"
	"commprof/profile"
	"commprof/report"
	"commprof/report/document"
	"commprof/report/export"
	"commprof/report/view/choice"
)

type exportFlags struct {
	worldFlags
	table string
	view  export.View
}

func exportCommand(load loadConfig) *cobra.Command {
	var flags exportFlags
	command := &cobra.Command{
		Use:   "export JOBID|FILE|DIR",
		Short: "Write a job's timeline, call tree or tables for another tool",
		Long: `Write a job's data for another tool. The formats are:

  perfetto  the timeline of one MPI program, for ui.perfetto.dev; a name that ends in .gz is compressed
  pprof     the call tree, for go tool pprof
  csv       one table, or with -o DIR/ all of them`,
		Example: `  commprof export 1234 --format perfetto -o timeline.json
  commprof export 1234 --format perfetto --ranks 0-7 --from 10s --until 11s -o part.json.gz
  commprof export 1234 --format pprof -o mpi.pprof
  commprof export 1234 --format csv --table sites
  commprof export 1234 --format csv -o tables/`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if err := flags.check(command); err != nil {
				return err
			}
			var err error
			if flags.traces = flags.format == report.Perfetto; flags.traces {
				world, notes, err := flags.findWorld(command, load, arguments[0])
				if err != nil {
					return err
				}
				return flags.timeline(command, world, notes)
			}
			if flags.found, err = flags.findProfile(command, load, arguments[0]); err != nil {
				return err
			}
			if _, err := choice.WorldIfAny(flags.found, flags.number, arguments[0]); err != nil {
				return err
			}
			if flags.isRunning() {
				command.PrintErrln(choice.Running)
			}
			if flags.format == report.Pprof {
				return flags.path.stream(command, userfile.Private, func(out io.Writer) error {
					return export.Pprof(out, flags.found, flags.number)
				})
			}
			settings, err := load()
			if err != nil {
				return err
			}
			return flags.tables(command, analysis.Of(flags.found, settings.Advice))
		},
	}
	flags.addTo(command, "1234 --format csv")
	set := command.Flags()
	set.Lookup("world").Usage = "take only the job's `N`th MPI program, counting from 1 (default all, and for perfetto the largest)"
	flags.addFormatAndFile(command, report.Perfetto, report.Pprof, report.CSV)
	set.StringVar(&flags.table, "table", "", "the `TABLE` that CSV holds: "+strings.Join(export.TableNames(), ", ")+" (default calls)")
	set.Func("ranks", "show only the ranks in `LIST`, such as 0-7,64", flags.view.SetRanks)
	set.DurationVar(&flags.view.From, "from", 0, "start the timeline this `TIME` after MPI_Init, such as 1.5s")
	set.DurationVar(&flags.view.Until, "until", 0, "end the timeline this `TIME` after MPI_Init")
	return command
}

func (f *exportFlags) toFolder() bool {
	info, err := os.Stat(string(f.path))
	return strings.HasSuffix(string(f.path), "/") || err == nil && info.IsDir()
}

// implied is the format that only --table, a folder or a compressed table's name gives away.
func (f *exportFlags) implied() report.Format {
	if f.table != "" || f.toFolder() || strings.HasSuffix(strings.ToLower(string(f.path)), ".csv.gz") {
		return report.CSV
	}
	return ""
}

func (f *exportFlags) check(command *cobra.Command) error {
	if err := f.settle(f.implied()); err != nil {
		return err
	}
	f.table = strings.ToLower(f.table)
	switch given := command.Flags().Changed; {
	case f.format == "":
		return errors.New("add --format perfetto for the timeline, pprof for the call tree, or csv for the tables")
	case f.table != "" && f.format != report.CSV:
		return errors.New("--table chooses what CSV holds; use --format csv")
	case f.table != "" && !slices.Contains(export.TableNames(), f.table):
		return fmt.Errorf("unknown table %q; the tables are %s", f.table, strings.Join(export.TableNames(), ", "))
	case (given("ranks") || given("from") || given("until")) && f.format != report.Perfetto:
		return errors.New("--ranks, --from and --until choose a part of the timeline; use --format perfetto")
	case f.view.From < 0 || given("until") && f.view.Until <= f.view.From:
		return errors.New("times count from MPI_Init, and --until must be later than --from")
	case f.format == report.CSV && f.toFolder():
		return nil
	case f.format != report.CSV && f.path.isTerminal():
		return fmt.Errorf("the %s format is not for a terminal: add -o FILE", f.format)
	default:
		return f.path.check()
	}
}

// write compresses if the name asks for it.
func (f *exportFlags) write(command *cobra.Command, write userfile.Content) error {
	return f.path.stream(command, userfile.Private, func(out io.Writer) error {
		if !strings.EqualFold(filepath.Ext(string(f.path)), ".gz") {
			return write(out)
		}
		packed, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // fails only for an unknown level
		return cmp.Or(write(packed), packed.Close())
	})
}

func (f *exportFlags) timeline(command *cobra.Command, world *profile.World, notes []string) error {
	timeline, err := export.TimelineOf(command.Context(), world, f.view)
	if err != nil {
		return err
	}
	timeline.Notes = append(notes, timeline.Notes...)
	for _, note := range timeline.Notes {
		command.PrintErrln(document.Sentence(note))
	}
	return f.write(command, timeline.Perfetto)
}

func (f *exportFlags) tables(command *cobra.Command, figures *summary.Report) error {
	if !figures.Complete && !f.isRunning() {
		command.PrintErrln("The profile is incomplete: ranks were killed, are missing or were not seen. Its report says more.")
	}
	tables := slices.DeleteFunc(export.Tables(), func(table export.Table) bool { return f.table != "" && f.table != table.Name })
	content := func(table export.Table) userfile.Content {
		return func(out io.Writer) error { return table.Write(out, figures, f.number) }
	}
	if !f.toFolder() {
		return f.write(command, content(tables[0]))
	}
	if err := os.MkdirAll(string(f.path), userfile.PrivateFolder); err != nil {
		return err
	}
	names := document.Each(tables, func(table export.Table) string { return table.Name + ".csv" })
	files := userfile.NewSet(string(f.path), userfile.Private, names...)
	defer func() { files.Moves.Say(command.ErrOrStderr()) }()
	for i, table := range tables {
		if err := files.Write(names[i], content(table)); err != nil {
			return err
		}
	}
	return nil
}
