package traffic

import "commprof/internal/words"

// Share words a part of the bytes, from 0 to 1. It never rounds one to none or all.
func Share(share float64) string {
	switch {
	case share <= 0:
		return "none"
	case share >= 1:
		return "all"
	case share < 0.001:
		return "under 0.1%"
	case share > 0.999:
		return "over 99.9%"
	default:
		return words.Percent(share)
	}
}
