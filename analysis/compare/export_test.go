package compare

// EveryPart returns the parts of two jobs of one program, before any is put down to noise.
func EveryPart(a, b Input) []Part {
	m := matchOf(Pair[group]{jobOf(a).runs, jobOf(b).runs})
	return m.parts(m.program(0))
}
