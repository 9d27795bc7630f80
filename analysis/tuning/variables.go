package tuning

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

//go:embed variables.toml
var variablesFile string

// library is an entry of variables.toml, which explains the fields.
type library struct {
	Name, Prefix string
	Eager        []eagerLimit
	Collectives  struct {
		Variable, Automatic, Priority string

		With []struct {
			Variable, Value string
			Unless          []string
		}
		Rivals []struct {
			Label, Variable, Between string
			WorthTrying              int `toml:"worth_trying"`
			Calls                    []string
		}
		Calls map[string]struct {
			Algorithms, More []string
			MoreIf           string `toml:"more_if"`
		}
	}
}

type eagerLimit struct {
	Label, Variable, Component, Device, Between, Only string
	Outside                                           bool
	Header, Most                                      uint64
	Raise                                             map[string]uint64
	AlsoCalled                                        []string `toml:"also_called"`
}

// Values of Between and Only.
const (
	oneNode  = "one node"
	twoNodes = "two nodes"
	raised   = "raised"
	lowered  = "lowered"
)

// OpenMPI is how that library's name starts.
const OpenMPI = "Open MPI"

func libraryNamed(name string) (library, error) {
	var file struct{ Library []library }
	if _, err := toml.Decode(variablesFile, &file); err != nil {
		return library{}, err
	}
	for _, known := range file.Library {
		if strings.HasPrefix(name, known.Name) {
			return known, nil
		}
	}
	return library{}, fmt.Errorf("only the variables of Open MPI and MPICH can be tuned, and this program uses %s", name)
}

func forCall(pattern, call string) string {
	return strings.NewReplacer("{call}", call, "{CALL}", strings.ToUpper(call)).Replace(pattern)
}
