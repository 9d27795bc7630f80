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

func TestOutlinedRegionsAreTold(t *testing.T) {
	for symbol, want := range map[string]string{
		"step._omp_fn.2": "step", "_ZN4Grid5relaxEv._omp_fn.0": "Grid::relax", "MAIN__._omp_fn.1": "main program",
		".omp_outlined.": "", ".omp_outlined._debug__.3": "", "step.omp_outlined": "step", "step.omp_outlined_debug__": "step",
		"L_step_12__par_region0_2_0": "step", "L_MAIN___31__par_loop1_2.4": "main program", "L__Z4stepv_7__par_loop0_2_1": "step",
		"grid_mp_relax_.DIR.OMP.PARALLEL.LOOP.2": "grid::relax", "_QMgridPrelax..omp_par": "grid::relax",
	} {
		if _, isOutlined := outlinedFrom(symbol); !isOutlined || readable(symbol) != want {
			t.Errorf("%s: %v, %q", symbol, isOutlined, readable(symbol))
		}
	}
	for _, symbol := range []string{"", "step.cold", "L_norm", "omp_outlined", "GOMP_parallel"} {
		if _, isOutlined := outlinedFrom(symbol); isOutlined {
			t.Errorf("%s is taken for a region", symbol)
		}
	}
}
