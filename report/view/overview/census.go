package overview

import (
	"commprof/analysis/centre"
	"commprof/report/document"
)

func (b builder) censusSections() []document.Section {
	columns := func(first string, more ...string) []document.Column {
		return document.Headings(1, append([]string{first, "Core-h", "Share", "Jobs", "Users"}, more...)...)
	}
	return []document.Section{
		{
			Heading: "MPI libraries",
			About:   "The core-hours of the jobs that used each, and their share of all jobs with MPI. A job can use several.",
			Blocks:  tableOf(b.top, columns("Library"), b.Libraries, useRow),
		},
		{Heading: "Language bindings", About: "C++ counts as C, and mpi4py as Python.",
			Blocks: tableOf(b.top, columns("Binding"), b.Bindings, useRow)},
		{
			Heading: "MPI functions", About: "The core-hours of the jobs that called each. Rank-h is the time in the function itself.",
			Blocks: tableOf(2*b.top, columns("Function", "Calls", "Rank-h"), b.Functions, func(function centre.FunctionUse) document.Row {
				row := useRow(function.Use)
				row.Values = append(row.Values, quantity(new(float64(function.Calls))), hours(&function.RankHours))
				return row
			}),
		},
	}
}

func useRow(use centre.Use) document.Row {
	return document.Row{
		Bar: document.Bar(document.Outside, use.Share, 1),
		Values: []document.Value{
			document.NameValue(use.Name), hours(&use.CoreHours), percent(&use.Share),
			document.CountValue(use.Jobs), document.CountValue(use.Users),
		},
	}
}
