package slurm

import (
	"context"
	"strings"
)

// Standing is what accounting lets a user see of others' jobs.
type Standing struct {
	Operator    bool     // or administrator
	Coordinates []string // accounts, with those below them
}

// Standing asks slurmdbd about a user. One whom it does not know has none.
func (c Client) Standing(ctx context.Context, user string) (Standing, error) {
	output, err := c.run(ctx, "sacctmgr", "--noheader", "--parsable2", "--readonly", "show",
		"user", "withcoord", "names="+user, "format=User,AdminLevel,Coordinators")
	return parseStanding(output, user), err
}

// parseStanding checks the name, because slurmdbd's search ignores case, and "Ann" may not be "ann".
func parseStanding(output, user string) Standing {
	for line := range strings.Lines(output) {
		if fields := strings.Split(strings.TrimSuffix(line, "\n"), "|"); len(fields) == 3 && fields[0] == user {
			return Standing{
				Operator:    fields[1] == "Operator" || fields[1] == "Administrator",
				Coordinates: strings.FieldsFunc(fields[2], func(r rune) bool { return r == ',' }),
			}
		}
	}
	return Standing{}
}
