package document

import "math"

// Surfaces are grids, set side by side where there is room.
type Surfaces []Surface

// Surface is a small grid whose cells each show a value, on a colour. Text has room for about 9 columns before it breaks the grid.
type Surface struct {
	Name  string
	X, Y  Axis     // with a Title and Labels
	Tiles [][]Tile // by row, from the top
}

// Tile is a cell of a surface. Its level runs from -TileLevels, much worse, through 0 to TileLevels, much better.
type Tile struct {
	Text  string
	Level int
}

// TileLevels is how many shades a surface has to each side of neutral.
const TileLevels = 5

// Shading gives no colour to Neutral, the strongest blue to Better, and the strongest orange to what is as far to the other side.
// So {0, 1} is sequential for an efficiency, and {0, -0.5} diverges for a change of time.
type Shading struct{ Neutral, Better float64 }

// SurfaceOf takes values by row. One that is NaN gets a dash.
func SurfaceOf(name string, x, y Axis, values [][]float64, shading Shading, format func(float64) string) Surface {
	tile := func(value float64) Tile {
		if math.IsNaN(value) {
			return Tile{Text: Dash().Text}
		}
		return Tile{format(value), shading.level(value)}
	}
	return Surface{name, x, y, Each(values, func(row []float64) []Tile { return Each(row, tile) })}
}

func (s Shading) level(value float64) int {
	if s.Better == s.Neutral {
		return 0
	}
	return int(math.Round(TileLevels * max(-1, min(1, (value-s.Neutral)/(s.Better-s.Neutral)))))
}
