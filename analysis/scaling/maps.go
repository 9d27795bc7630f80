package scaling

import "slices"

// Maps are PaScal's four, by size and then by ranks. A cell is null where a run is missing.
// Each of the three differences is from a cell to its neighbour, so it has a row or a column less.
type Maps struct {
	Ranks      []float64    `json:"ranks"`
	SizeName   string       `json:"size_name,omitempty"` // empty, with one row, if the size is not modelled
	Sizes      []float64    `json:"sizes"`
	Efficiency [][]*float64 `json:"efficiency"`
	WithSize   [][]*float64 `json:"with_size"`  // to the next size
	WithRanks  [][]*float64 `json:"with_ranks"` // to the next ranks
	WithBoth   [][]*float64 `json:"with_both"`
}

func (a *analysis) maps() *Maps {
	m := &Maps{Ranks: a.parameters[a.main].Values, Sizes: []float64{}}
	rows := [][]float64{a.largest()}
	if size := a.second(); size >= 0 {
		m.SizeName, m.Sizes, rows = a.parameters[size].Name, a.parameters[size].Values, nil
		for _, value := range m.Sizes {
			rows = append(rows, a.moved(a.largest(), size, value))
		}
	}
	for _, through := range rows {
		row := make([]*float64, len(m.Ranks))
		for _, reading := range a.measuredEfficiency(yardstick{a.Scaling, a.along(through), m.Ranks[0]}) {
			row[slices.Index(m.Ranks, reading.At)] = &reading.Value
		}
		m.Efficiency = append(m.Efficiency, row)
	}
	m.WithSize, m.WithRanks, m.WithBoth = m.differences(1, 0), m.differences(0, 1), m.differences(1, 1)
	return m
}

func (m *Maps) differences(down, right int) [][]*float64 {
	rows := make([][]*float64, len(m.Efficiency)-down)
	for row := range rows {
		rows[row] = make([]*float64, len(m.Ranks)-right)
		for column := range rows[row] {
			if from, to := m.Efficiency[row][column], m.Efficiency[row+down][column+right]; from != nil && to != nil {
				rows[row][column] = new(*to - *from)
			}
		}
	}
	return rows
}
