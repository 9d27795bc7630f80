package segment

import (
	"bytes"
	"encoding/hex"
	"strings"

	"commprof/profile"
)

func text(field []byte) string {
	before, _, _ := bytes.Cut(field, []byte{0})
	return string(before)
}

// WorldKey returns the launcher's name for the rank's world.
func (h *Header) WorldKey() string { return text(h.Key[:]) }

// ProgramName returns the name of the rank's program.
func (h *Header) ProgramName() string { return text(h.Program[:]) }

// callTable holds a probe's names for its calls, which it numbers from 1.
type callTable []string

func callTableOf(field []byte) callTable { return strings.Fields(text(field)) }

type call struct{ name, family string }

// at gives a call that this commprof does not know no family, and never a name that is the user's own text.
func (t callTable) at(number uint64) call {
	if number > 0 && number <= uint64(len(t)) {
		if family := profile.TraitsOf(t[number-1]).Family; family != "" {
			return call{t[number-1], family}
		}
	}
	return call{name: "an unknown call"}
}

func (m *Module) holds(address uint64) bool { return m.Start <= address && address < m.End }

func (m *Module) site() profile.Site {
	return profile.Site{Module: text(m.Path[:]), BuildID: hex.EncodeToString(m.BuildID[:min(m.BuildIDSize, uint64(len(m.BuildID)))])}
}
