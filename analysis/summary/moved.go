package summary

import (
	"commprof/analysis/ledger"
	"commprof/profile"
)

// SlowestLink has moved to the ledger.
func SlowestLink(nodes int) ledger.SlowLink { return ledger.SlowestLink(nodes) }

// PausesDiffer has moved to the ledger.
func PausesDiffer(world *profile.World) bool { return ledger.PausesDiffer(world) }

// WaitModel has given way to the ledger's cells.
type WaitModel map[profile.CellKey]ledger.Cell

// WaitModelOf reads the ledger.
func WaitModelOf(world *profile.World, _ int) WaitModel {
	model := WaitModel{}
	for _, cell := range ledger.RunOf(world).Cells {
		model[cell.CellKey] = cell
	}
	return model
}

// Of returns a cell's waiting.
func (m WaitModel) Of(cell profile.Cell) (*float64, bool) {
	return m[cell.CellKey].Wait, m[cell.CellKey].Rough
}
