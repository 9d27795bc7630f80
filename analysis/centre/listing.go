package centre

import "time"

// JobFilter narrows a list of jobs. With no user, account or All, it is the caller's own.
type JobFilter struct {
	UID     *uint32
	Account string
	All     bool      // everyone's that the caller may see
	Since   time.Time // jobs that had not ended by then
	Limit   int
}

// MostListed is the longest list.
const MostListed = 10_000

// Listing is profiled jobs, newest first. Its types are the JSON.
type Listing struct {
	Schema  int         `json:"schema"`
	Cluster string      `json:"cluster"`
	Jobs    []ListedJob `json:"jobs"`
	More    bool        `json:"more"`  // the limit left older ones out
	Notes   []string    `json:"notes"` // on whose jobs were left out
}

// ListedJob is one run. What only its record knows is null or empty while it runs.
type ListedJob struct {
	JobID       string     `json:"job_id"`
	RawID       uint32     `json:"job_id_raw"`
	Run         int        `json:"run"` // from 1, as for --run
	Runs        int        `json:"runs"`
	Name        string     `json:"name"`
	UID         uint32     `json:"uid"`
	User        string     `json:"user"`
	Account     string     `json:"account"`
	State       string     `json:"state"`
	Start       time.Time  `json:"start"`
	End         *time.Time `json:"end"`
	Suspended   float64    `json:"suspended_seconds,omitempty"` // between those
	CoreHours   *float64   `json:"core_hours"`
	Ranks       *uint64    `json:"ranks"` // summed over its MPI programs
	Application string     `json:"application"`
	Verdict     string     `json:"verdict"`    // a Record's TopFinding
	LostShare   *float64   `json:"lost_share"` // to all findings, of the time that could be judged
	Mail        string     `json:"mail"`       // what became of its mail
	Dropped     bool       `json:"dropped"`    // by retention: there is no report any more
}
