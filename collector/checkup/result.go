// Package checkup looks at the files of one host. A collector sends its node's results to the database, where
// `commprof doctor` finds them.
package checkup

import (
	"fmt"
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

// Check names a link of the chain from sbatch to the mail.
type Check string

// The checks, in the order of that chain.
const (
	Configuration Check = "configuration"
	Plugin        Check = "plugin"
	RunDirectory  Check = "run-directory"
	PAPI          Check = "papi"
	Containers    Check = "containers"
	Collectors    Check = "collectors"
	Clocks        Check = "clocks"
	Database      Check = "database"
	Accounting    Check = "accounting"
	Server        Check = "server"
	Mail          Check = "mail"
	Job           Check = "job"
)

// Order lists them all.
func Order() []Check {
	return []Check{Configuration, Plugin, RunDirectory, PAPI, Containers, Collectors, Clocks, Database, Accounting, Server, Mail, Job}
}

// Result is one outcome of a check. Its types are the JSON.
type Result struct {
	Check  Check    `json:"check"`
	Status Status   `json:"status"`
	Text   string   `json:"text"`
	Fix    string   `json:"fix,omitempty"`
	Nodes  []string `json:"nodes,omitempty"` // that it is about; none means the host where doctor ran
}

// Is makes a result, whose text is one line.
func (c Check) Is(status Status, format string, arguments ...any) Result {
	return Result{Check: c, Status: status, Text: strings.Join(strings.Fields(fmt.Sprintf(format, arguments...)), " ")}
}

// Do adds the fix.
func (r Result) Do(format string, arguments ...any) Result {
	r.Fix = fmt.Sprintf(format, arguments...)
	return r
}
