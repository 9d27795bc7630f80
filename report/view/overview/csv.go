package overview

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"commprof/analysis/centre"
	"commprof/report/document"
	"commprof/report/sheet"
)

// Tables lists the values of --table.
const Tables = "groups, total, findings, days, functions, libraries, bindings or nodes"

func renderCSV(s *centre.Summary, table string) ([]byte, error) {
	switch table {
	case "groups":
		return csvOf(string(s.By), s.Groups)
	case "total":
		type total struct {
			Name string `json:"name"`
			centre.Figures
			AllCoreHours  *float64            `json:"all_core_hours"`
			ProfiledShare *float64            `json:"profiled_share"`
			Later         centre.BucketShares `json:",inline"` // scripts count columns, so these move to the end
		}
		return csvOf("cluster", []total{{s.Cluster, s.Total, s.AllCoreHours, s.ProfiledShare, s.Total.BucketShares}})
	case "findings":
		return csvOf("finding", s.Findings)
	case "days":
		return csvOf("day", s.Days)
	case "functions":
		return csvOf("function", s.Functions)
	case "libraries":
		return csvOf("library", s.Libraries)
	case "bindings":
		return csvOf("binding", s.Bindings)
	case "nodes":
		if s.Health == nil {
			return nil, errors.New("only staff see the nodes' health")
		}
		return csvOf("node", s.Health.Nodes)
	default:
		return nil, fmt.Errorf("unknown table %q; choose %s", table, Tables)
	}
}

// BesideCSV gives the lines that CSV has no place for.
func BesideCSV(s *centre.Summary) string {
	return document.OnlyIf(s.Total.Jobs == 0, "No profiled job ended in this period.\n") +
		document.OnlyIf(!s.AllJobs, "These are only your own jobs, and those of any accounts that you coordinate.\n")
}

func csvOf[Row any](first string, rows []Row) ([]byte, error) {
	var out bytes.Buffer
	err := sheet.Write(&out, first, slices.Values(rows))
	return out.Bytes(), err
}
