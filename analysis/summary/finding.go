package summary

// Health is the verdict on a job.
type Health string

// The verdicts.
const (
	Healthy     Health = "healthy"     // little was lost
	Diagnosed   Health = "diagnosed"   // there are findings
	Unexplained Health = "unexplained" // much time went to MPI, and no rule names a cause
	Unknown     Health = "unknown"     // too little was measured to judge, or some use of MPI was not seen
)

// Finding is a diagnosed loss. Its texts hold users' names and paths as they are.
type Finding struct {
	ID            string   `json:"id"`
	Title         string   `json:"title"` // fits "lost 30% to …": "load imbalance"
	World         int      `json:"world"` // index of the run that lost most to it; -1 if it is the whole job's
	Runs          int      `json:"runs"`  // how many runs have it; the loss sums them
	LostCoreHours float64  `json:"lost_core_hours"`
	LostShare     float64  `json:"lost_share"`      // of the job's core-hours; no loss is in two findings
	Text          string   `json:"text"`            // a sentence or two, with the main evidence
	Evidence      []string `json:"evidence"`        // further sentences
	Site          *Site    `json:"site"`            // null if no one place stands out
	Action        string   `json:"action"`          // ends in Paste, if there is one
	Paste         string   `json:"paste,omitempty"` // lines for the job script
	Link          string   `json:"link,omitempty"`  // the site's help page
	Nodes         []string `json:"nodes,omitempty"` // that it names as slow or faulty
}
