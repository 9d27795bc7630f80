package centre

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"commprof/analysis/ledger"
)

// Schema is raised only if a key of a Summary changes its meaning.
const Schema = 1

// Summary is everything that is said about a period. Its types are the JSON.
type Summary struct {
	Schema  int    `json:"schema"`
	Cluster string `json:"cluster"`
	Query
	Viewer  string `json:"viewer"`
	AllJobs bool   `json:"all_jobs"` // false if it covers only the viewer's own, and those of Accounts

	Accounts []string `json:"coordinated_accounts,omitempty"`

	Total         Figures     `json:"total"`
	Time          ledger.Time `json:"time"`           // the sum of the jobs' ledgers
	AllCoreHours  *float64    `json:"all_core_hours"` // of every job, profiled or not
	ProfiledShare *float64    `json:"profiled_share"`
	AllFrom       *time.Time  `json:"all_core_hours_from"` // later than From if the cluster's records start later

	Groups   []Group      `json:"groups"`   // largest loss first, as are the findings
	Findings []Group      `json:"findings"` // a job is in the row of each finding that it has, with that finding's loss alone
	Days     []DayFigures `json:"days"`     // those on which a job ended

	Functions []FunctionUse `json:"functions"` // most core-hours first, as are the next two
	Libraries []Use         `json:"libraries"`
	Bindings  []Use         `json:"bindings"`

	Health      *Health `json:"health"` // null unless AllJobs
	NotMeasured []Note  `json:"not_measured"`
}

// Note carries, from the server to the viewer, words on something that was not measured.
type Note struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Query is what is asked.
type Query struct {
	Period
	By Dimension `json:"by"`
}

// Group is the jobs that share a name. The name is empty for those that have none.
type Group struct {
	Name string `json:"name"`
	Figures
}

// DayFigures are of the jobs that ended on a day.
type DayFigures struct {
	Day time.Time `json:"day"`
	Figures
}

// Use counts the jobs that used something, and all their core-hours.
type Use struct {
	Name      string  `json:"name"`
	Jobs      uint64  `json:"jobs"`
	Users     int     `json:"users"`
	CoreHours float64 `json:"core_hours"`
	Share     float64 `json:"share"` // of the core-hours of jobs with MPI
}

// FunctionUse adds what was spent in the function itself.
type FunctionUse struct {
	Use
	Calls     uint64  `json:"calls"`
	RankHours float64 `json:"rank_hours"`
}

// Dimension is a way to group jobs.
type Dimension string

// The dimensions.
const (
	ByUser        Dimension = "user"
	ByAccount     Dimension = "account"
	ByPartition   Dimension = "partition"
	ByApplication Dimension = "application"
	ByLibrary     Dimension = "library"
	ByPattern     Dimension = "pattern"
	ByFinding     Dimension = "finding"
)

// ParseDimension also takes plurals, and the words that other tools use.
func ParseDimension(name string) (Dimension, error) {
	word := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(name)), "s")
	synonyms := map[string]Dimension{"librarie": ByLibrary, "app": ByApplication, "queue": ByPartition, "project": ByAccount}
	by := cmp.Or(synonyms[word], Dimension(word))
	if !slices.Contains([]Dimension{ByUser, ByAccount, ByPartition, ByApplication, ByLibrary, ByPattern, ByFinding}, by) {
		return "", fmt.Errorf("cannot group by %q; choose one of user, account, partition, application, library, pattern and finding", name)
	}
	return by, nil
}

// SetAllCoreSeconds gives the profiled jobs their share of what accounting knows.
func (s *Summary) SetAllCoreSeconds(from time.Time, seconds float64) {
	s.AllFrom = &from
	s.AllCoreHours, s.ProfiledShare = new(hours(seconds)), share(s.Total.CoreHours, hours(seconds))
}

// Lacks names something that was not measured.
func (s *Summary) Lacks(what, why string) {
	s.NotMeasured = append(s.NotMeasured, Note{what, why})
}
