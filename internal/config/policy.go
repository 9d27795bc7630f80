package config

import (
	"path"
	"slices"
	"strings"
)

// Policy says which jobs are profiled without asking, and which of those are mailed.
type Policy struct {
	Partitions, Accounts          []string // patterns
	ExcludeUsers, ExcludePrograms []string

	Pilot              bool
	MailsPerDay        int
	LeastLostCoreHours float64
}

// PolicyPattern matches each line that can turn a policy on, and few others. It is a POSIX extended
// expression, with which the plugin's C front keeps Go out of the jobs of a site that has no policy.
const PolicyPattern = `(^|[^_[:alnum:]])(partitions|accounts)["']?[[:space:]]*=[[:space:]]*[[][[:space:]]*([^][:space:]]|$)`

// The values of containers.bind.
const (
	BindNever  = "never"
	BindAsked  = "asked"
	BindAlways = "always"
)

// Covers reports whether the policy names the job's partition or its account. Slurm ignores the case of accounts only.
func (p Policy) Covers(partition, account string) bool {
	return anyMatches(p.Partitions, partition) || slices.ContainsFunc(p.Accounts, func(pattern string) bool {
		return anyMatches([]string{strings.ToLower(pattern)}, strings.ToLower(account))
	})
}

func anyMatches(patterns []string, name string) bool {
	return name != "" && slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
