package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"commprof/analysis/pattern"
	"commprof/analysis/traffic"
	"commprof/internal/words"
	"commprof/profile"
)

func patternCommand(load loadConfig) *cobra.Command {
	var flags worldFlags
	var ranks int
	command := &cobra.Command{
		Use:   "pattern JOBID|FILE|DIR",
		Short: "Name the pattern of a job's point-to-point traffic",
		Long:  "Name the pattern of a job's point-to-point traffic. FILE is a profile, or a CSV of from,to,bytes; - is standard input.",
		Example: `  commprof pattern 1234
  commprof pattern matrix.csv --format json`,
		RunE: func(command *cobra.Command, arguments []string) error {
			matrix, notes, err := flags.findMatrix(command, load, arguments)
			if err != nil {
				return err
			}
			if command.Flags().Changed("ranks") {
				if ranks < matrix.Ranks || ranks > profile.MaxWorldSize {
					return fmt.Errorf("--ranks must be from %d, which the matrix has, to %d", matrix.Ranks, profile.MaxWorldSize)
				}
				for ; matrix.Ranks < ranks; matrix.Ranks++ {
					matrix.Unmeasured = append(matrix.Unmeasured, int32(matrix.Ranks))
				}
			}
			result := pattern.Recognise(matrix)
			return flags.printText(command, result, flags.soFar(patternText(result)), notes...)
		},
	}
	flags.addTo(command)
	command.Flags().IntVar(&ranks, "ranks", 0, "the world has `N` ranks, where a CSV lacks the highest ones")
	return command
}

func patternText(result pattern.Result) string {
	if result.TotalBytes == 0 {
		return result.Description + "\nCollectives are not in the matrix: see them in commprof report.\n"
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\n", result.Description)
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "  Share\tPattern")
	for _, term := range result.Terms {
		_, _ = fmt.Fprintf(table, "  %s\t%s\n", traffic.Share(term.Share), term.Description)
	}
	if result.Residual > 0 {
		_, _ = fmt.Fprintf(table, "  %s\tresidual: other pairs, and bytes above a pattern's usual amount\n", traffic.Share(result.Residual))
	}
	_ = table.Flush()
	fmt.Fprintf(&text, "\nShares are of the %s sent point to point between %d ranks.\n", words.Bytes(result.TotalBytes), result.Ranks)
	if slices.ContainsFunc(result.Terms, func(term pattern.Term) bool { return term.Numbering == pattern.RowMajor && len(term.Dims) > 1 }) {
		text.WriteString("A grid's last dimension varies fastest with the rank.\n")
	}
	if result.SelfBytes > 0 {
		fmt.Fprintf(&text, "Not included: %s that ranks sent to themselves.\n", words.Bytes(result.SelfBytes))
	}
	return text.String()
}

// findMatrix reads a file that is not a profile as CSV.
func (f *worldFlags) findMatrix(command *cobra.Command, load loadConfig, arguments []string) (traffic.Matrix, []string, error) {
	// Telling the two apart uses up the start of a pipe, so that can only be CSV.
	if slices.Equal(arguments, []string{"-"}) {
		arguments = []string{"/dev/stdin"}
	} else if len(arguments) != 1 || !isPipe(arguments[0]) {
		world, notes, err := f.findWorld(command, load, arguments)
		if err == nil {
			return traffic.Of(world), notes, nil
		}
		if !errors.Is(err, profile.ErrNotProfile) {
			return traffic.Matrix{}, nil, err
		}
	}
	if f.number > 1 {
		return traffic.Matrix{}, nil, fmt.Errorf("there is no world %d: a CSV holds only one", f.number)
	}
	file, err := os.Open(arguments[0])
	if err != nil {
		return traffic.Matrix{}, nil, err
	}
	defer func() { _ = file.Close() }()
	matrix, err := traffic.ReadCSV(file)
	if err != nil {
		return traffic.Matrix{}, nil, fmt.Errorf("%s: %w", arguments[0], err)
	}
	if len(matrix.Edges) > 0 && !slices.ContainsFunc(matrix.Edges, func(e traffic.Edge) bool { return min(e.From, e.To) == 0 }) {
		shifted := traffic.Matrix{Ranks: matrix.Ranks - 1}
		for _, edge := range matrix.Edges {
			shifted.Edges = append(shifted.Edges, traffic.Edge{From: edge.From - 1, To: edge.To - 1, Bytes: edge.Bytes})
		}
		if pattern.Recognise(shifted).Residual < pattern.Recognise(matrix).Residual {
			return shifted, []string{"Rank 0 is in no row, and the pattern is clearer with the file's ranks counted from 1. So each is 1 lower here."}, nil
		}
		return matrix, []string{"Rank 0 is in no row. If the file counts ranks from 1, subtract 1 from each."}, nil
	}
	return matrix, nil, nil
}

func isPipe(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode()&os.ModeNamedPipe != 0
}
