package symbols

import "testing"

func TestReadable(t *testing.T) {
	for symbol, want := range map[string]string{
		"main":                    "main",
		"":                        "",
		"solve3":                  "solve3",
		"halo.constprop.0.isra.0": "halo",
		"step._omp_fn.2":          "step",
		"_ZN9LAMMPS_NS9CommBrick12forward_commEi": "LAMMPS_NS::CommBrick::forward_comm",
		"_ZN4GridIdE8exchangeEv.cold":             "Grid::exchange",
		"__mp_bands_MOD_mp_start":                 "mp_bands::mp_start",
		"fft_types_mp_scatter_":                   "fft_types::scatter",
		"_QMgridPexchange":                        "grid::exchange",
		"reduce_base_real_":                       "reduce_base_real",
		"MAIN__":                                  "main program",
		"__libc_start_main@@GLIBC_2.34":           "__libc_start_main",
	} {
		if got := readable(symbol); got != want {
			t.Errorf("%s: got %q, want %q", symbol, got, want)
		}
	}
}
