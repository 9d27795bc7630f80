package profile

import (
	"strings"
	"unicode/utf8"
)

// RestoreName mends the job's name where accounting has put question marks for its letters, as a database in Latin-1 does.
// A step's word for it is taken only if all its ASCII agrees.
func (p *Profile) RestoreName() {
	for _, step := range p.Steps {
		if strings.Contains(p.Job.Name, "?") && step.JobName != "" && asciiOf(step.JobName) == asciiOf(p.Job.Name) {
			p.Job.Name = step.JobName
			return
		}
	}
}

// asciiOf keeps of a name what any accounting database does. Slurm may escape or change quotes, so they go too.
func asciiOf(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf || strings.ContainsRune("?'\"`\\", r) {
			return -1
		}
		return r
	}, name)
}
