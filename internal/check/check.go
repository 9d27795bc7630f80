// Package check holds the results of `commprof doctor`, which nodes, the command and the report's view all handle.
package check

import (
	"fmt"
	"slices"
	"strings"
)

// Status is how a check came out.
type Status string

// Only Failed stops profiles or mail. Warning costs some of what could be measured, or is a risk.
const (
	OK      Status = "ok"
	Skipped Status = "skipped"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Link names a link of the chain from sbatch to the mail.
type Link string

// The links, in the order of that chain.
const (
	Configuration Link = "configuration"
	Plugin        Link = "plugin"
	RunDirectory  Link = "run-directory"
	PAPI          Link = "papi"
	Containers    Link = "containers"
	Collectors    Link = "collectors"
	Clocks        Link = "clocks"
	Database      Link = "database"
	Accounting    Link = "accounting"
	Server        Link = "server"
	Mail          Link = "mail"
	Job           Link = "job"
)

// Order lists them all.
func Order() []Link {
	return []Link{Configuration, Plugin, RunDirectory, PAPI, Containers, Collectors, Clocks, Database, Accounting, Server, Mail, Job}
}

// Result is one outcome of a check. Its types are the JSON.
type Result struct {
	Check  Link     `json:"check"`
	Status Status   `json:"status"`
	Text   string   `json:"text"`
	Fix    string   `json:"fix,omitempty"`
	Nodes  []string `json:"nodes,omitempty"` // that it is about; none means the host where doctor ran
}

// Results are in no order.
type Results []Result

// Pass makes a list of one result, as do Skip, Warn and Fail.
func (l Link) Pass(format string, arguments ...any) Results { return l.is(OK, format, arguments...) }

// Skip says why the link was not checked.
func (l Link) Skip(format string, arguments ...any) Results {
	return l.is(Skipped, format, arguments...)
}

// Warn is followed by Do.
func (l Link) Warn(format string, arguments ...any) Results {
	return l.is(Warning, format, arguments...)
}

// Fail is followed by Do.
func (l Link) Fail(format string, arguments ...any) Results {
	return l.is(Failed, format, arguments...)
}

func (l Link) is(status Status, format string, arguments ...any) Results {
	oneLine := strings.Join(strings.Fields(fmt.Sprintf(format, arguments...)), " ")
	return Results{{Check: l, Status: status, Text: oneLine}}
}

// Do adds the fix to a result that was just made.
func (r Results) Do(format string, arguments ...any) Results {
	r[0].Fix = fmt.Sprintf(format, arguments...)
	return r
}

// AnyFailed reports whether profiles or mail are being lost.
func (r Results) AnyFailed() bool {
	return slices.ContainsFunc(r, func(result Result) bool { return result.Status == Failed })
}
