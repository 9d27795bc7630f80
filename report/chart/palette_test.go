package chart

import (
	"math"
	"slices"
	"testing"
)

// lab gives a colour in CIELAB, as an eye sees it that mixes the three primaries so.
func lab(c Colour, eye [3][3]float64) [3]float64 {
	mixed := func(matrix [3][3]float64, in [3]float64) (out [3]float64) {
		for i, row := range matrix {
			out[i] = max(0, min(1, row[0]*in[0]+row[1]*in[1]+row[2]*in[2]))
		}
		return out
	}
	linear := func(value int) float64 { return math.Pow((float64(value)/255+0.055)/1.055, 2.4) }
	red, green, blue := c.RGB()
	toXYZ := [3][3]float64{{0.4339, 0.3762, 0.1899}, {0.2126, 0.7152, 0.0722}, {0.0177, 0.1095, 0.8728}} // as shares of white's
	xyz := mixed(toXYZ, mixed(eye, [3]float64{linear(red), linear(green), linear(blue)}))
	x, y, z := math.Cbrt(xyz[0]), math.Cbrt(xyz[1]), math.Cbrt(xyz[2])
	return [3]float64{116*y - 16, 500 * (x - y), 200 * (y - z)}
}

func TestTheLedgersColoursCanBeToldApart(t *testing.T) {
	grey := [3]float64{0.2126, 0.7152, 0.0722}
	parts := []Paint{Paper, Outside, Waiting, InMPI, Startup, ThreadWait, FileIO, Asleep, Queued, Unused, Unseen}
	swatches := slices.DeleteFunc(Palette(), func(s Swatch) bool { return !slices.Contains(parts, s.Paint) })
	for name, sight := range map[string]struct {
		eye   [3][3]float64
		least float64
	}{
		"in grey":       {[3][3]float64{grey, grey, grey}, 6},
		"without red":   {[3][3]float64{{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}}, 9},
		"without green": {[3][3]float64{{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}}, 9},
		"without blue":  {[3][3]float64{{1.256, -0.077, -0.179}, {-0.078, 0.931, 0.148}, {0.005, 0.691, 0.304}}, 9},
	} {
		distance := func(one, other Colour) float64 {
			a, b := lab(one, sight.eye), lab(other, sight.eye)
			return math.Hypot(a[0]-b[0], math.Hypot(a[1]-b[1], a[2]-b[2]))
		}
		for i, a := range swatches {
			for _, b := range swatches[:i] {
				if light, dark := distance(a.Light, b.Light), distance(a.Dark, b.Dark); min(light, dark) < sight.least {
					t.Errorf("%s, %s and %s differ by %.1f on a light page and %.1f on a dark one", name, a.Paint, b.Paint, light, dark)
				}
			}
		}
	}
}
