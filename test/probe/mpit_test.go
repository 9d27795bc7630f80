package probe_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/local/mpit"
	"commprof/test/rig"
)

const unexpected = "pml_ob1_unexpected_msgq_length"

func eachOpenMPI(t *testing.T, test func(t *testing.T, mpi rig.MPI, shell rig.Shell, app string)) {
	for _, mpi := range rig.MPIs() {
		if strings.HasPrefix(mpi.Name, "openmpi") {
			shell := rig.NewShell(t, mpi.Environment...)
			test(t, mpi, shell, mpi.Build(shell, "app", rig.App("tool_interface.c")))
		}
	}
}

func TestAFloodShowsInTheUnexpectedQueue(t *testing.T) {
	eachOpenMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell, app string) {
		for _, mode := range []string{"flood", "flood-on-copy"} {
			if queue := rig.OnlyWorld(t, profile(shell, mpi.Launch(2, app, mode)...)).MPIT[unexpected]; queue.Max != 2000 ||
				queue.MaxRank != 1 || queue.Class != "level" {
				t.Errorf("%s: %+v", mode, queue)
			}
		}
		if queue := rig.OnlyWorld(t, profile(shell, mpi.Launch(2, app, "tidy")...)).MPIT[unexpected]; queue.Max > 2 ||
			queue.Reads < 4 || queue.Reads > 2000 {
			t.Errorf("tidy: %+v", queue)
		}
	})
}

func TestTheTransportInUseDecidesWhatIsRead(t *testing.T) {
	eachOpenMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell, app string) {
		tuned := shell.With("OMPI_MCA_btl=self,tcp", "OMPI_MCA_btl_tcp_eager_limit=32768", "OMPI_MCA_coll_tuned_use_dynamic_rules=1",
			"OMPI_MCA_coll_tuned_allreduce_algorithm=3",
			"UCX_TLS=tcp", "FI_AUTH_KEY=hush", "MY_PASSWORD=hush", "LOADEDMODULES=gcc/12:openmpi/4")
		settings := rig.OnlyWorld(t, profile(tuned, mpi.Launch(2, app, "tidy")...)).Settings
		got := fmt.Sprint(settings.Transport, settings.EagerLimits, settings.Forced, settings.Modules, settings.Environment["UCX_TLS"])
		want := "ob1 (tcp)map[btl_tcp_eager_limit:32768] map[coll_tuned_allreduce_algorithm:recursive_doubling " +
			"coll_tuned_use_dynamic_rules:true] [gcc/12 openmpi/4]tcp"
		if got != want || strings.Contains(fmt.Sprint(settings), "hush") || strings.Contains(fmt.Sprint(settings), "precondition") {
			t.Errorf("got %s in %+v", got, settings)
		}

		ucx := shell.With("OMPI_MCA_pml=ucx", "OMPI_MCA_pml_ucx_tls=any",
			"OMPI_MCA_pml_ucx_devices=any", "UCX_TLS=self,sm", "UCX_LOG_LEVEL=error")
		report := sameAsBaseline(ucx, mpi.Launch(2, app, "flood")...)
		world := rig.OnlyWorld(t, report)
		if _, has := world.MPIT[unexpected]; has || world.Settings.Transport != "ucx" ||
			len(world.Settings.EagerLimits) != 1 || world.Settings.Control["pml_ucx_tls"] != "any" {
			t.Errorf("under UCX: %+v, %+v", world.MPIT, world.Settings)
		}
		rig.CheckExplains(t, report, "Message queues", "commprof mpit")
	})
}

func TestTheProgramsOwnMPITIsUndisturbed(t *testing.T) {
	for _, mode := range []string{"own-use", "own-use-first"} {
		t.Run(mode, func(t *testing.T) {
			rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
				report := sameAsBaseline(shell, mpi.Launch(2, mpi.Build(shell, "app", rig.App("tool_interface.c")), mode)...)
				if !report.Complete || rig.OnlyWorld(t, report).Settings.Transport == "" {
					t.Errorf("complete %v, %+v", report.Complete, report.Worlds[0].Settings)
				}
			})
		})
	}
}

// Closing MPI_T crashes Open MPI before MPI_Init or after MPI_Finalize, and MPICH in between. The probe finds each function by name.
func TestTheProbeCannotCloseMPIT(t *testing.T) {
	names := rig.NewShell(t).Must("strings", rig.Probe())
	if !strings.Contains(names, "PMPI_T_init_thread") || strings.Contains(names, "MPI_T_finalize") {
		t.Error("the probe must name the function that opens MPI_T, and not the one that closes it")
	}
}

// The count of variables includes those of unselected components, which cannot be queried.
func TestListingUnderEachTransport(t *testing.T) {
	eachOpenMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell, app string) {
		for variable, settings := range map[string][]string{
			"btl_tcp_eager_limit":  {"OMPI_MCA_btl=self,tcp"},
			"btl_self_eager_limit": {"OMPI_MCA_btl=^tcp,openib,ofi,uct"},
			"pml_ucx_tls":          {"OMPI_MCA_pml=ucx", "OMPI_MCA_pml_ucx_tls=any", "OMPI_MCA_pml_ucx_devices=any", "UCX_TLS=self,sm"},
		} {
			rig.CheckContains(t, shell.With(settings...).Must(append([]string{rig.Commprof(), "mpit", "--"},
				mpi.Launch(2, app, "tidy")...)...), variable+" = ")
		}
	})
}

func TestMPITLoadsNoComponent(t *testing.T) {
	eachOpenMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell, app string) {
		loaded := func(preload string) string {
			script := `LD_DEBUG=files LD_PRELOAD=$1 COMMPROF_DIR=. "$0" tidy 2>&1 | grep -o 'calling init: .*' |` +
				` grep -v -e commprof -e libdl -e libgcc | sort -u >loaded-$OMPI_COMM_WORLD_RANK`
			shell.Must(mpi.Launch(2, "sh", "-c", script, app, preload)...)
			return shell.Must("cat", "loaded-0")
		}
		if bare, profiled := loaded(""), loaded(rig.Probe()); bare != profiled || !strings.Contains(bare, "libmpi") {
			t.Error(cmp.Diff(bare, profiled))
		}
	})
}

func TestASiteExtendsTheAllowList(t *testing.T) {
	eachOpenMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell, app string) {
		// Every control variable includes those that Open MPI 4 leaves pointing into unloaded components.
		config := shell.Write("site.toml",
			"[mpit]\nperformance = ['osc_rdma_put*']\ncontrol = ['mpi_param_check', '*ucx*']\nenvironment = ['SITE_NAME']\n")
		report := profile(shell.With("COMMPROF_CONFIG="+config, "SITE_NAME=ours", "OMPI_MCA_pml=", "UCX_LOG_LEVEL=error"),
			mpi.Launch(2, app, "tidy")...)
		if settings := rig.OnlyWorld(t, report).Settings; settings.Control["mpi_param_check"] == "" ||
			settings.Environment["SITE_NAME"] != "ours" {
			t.Errorf("%+v", settings)
		}
	})
}

func TestMPICHsSettings(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM=recursive_doubling")...)
	launch := mpi.Launch(2, mpi.Build(shell, "ring", rig.App("ring.c")))
	report := profile(shell, launch...)
	settings := rig.OnlyWorld(t, report).Settings
	if settings.Transport != "ch4:ucx" || len(settings.Forced) != 1 ||
		settings.Environment["MPIR_CVAR_ALLREDUCE_INTRA_ALGORITHM"] != "recursive_doubling" {
		t.Errorf("%+v", settings)
	}
	rig.CheckExplains(t, report, "MPI_T performance variables", "offers none")

	report = profileWith(shell, "nompit", launch...)
	if settings := rig.OnlyWorld(t, report).Settings; len(settings.Forced)+len(settings.Control) > 0 {
		t.Errorf("with nompit: %+v", settings)
	}
	rig.CheckExplains(t, report, "MPI_T", "nompit")
}

func TestListingWhatAnMPIOffers(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		app := mpi.Build(shell, "ring", rig.App("ring.c"))
		for _, launch := range [][]string{mpi.Launch(2), mpi.Launch(2, app)} {
			var listing mpit.Listing
			output := shell.Must(append([]string{rig.Commprof(), "mpit", "--format", "json", "--"}, launch...)...)
			if err := json.Unmarshal([]byte(output), &listing); err != nil {
				t.Fatal(err)
			}
			allowed := slices.ContainsFunc(listing.Control, func(variable mpit.Variable) bool {
				return variable.Allowed && variable.Description != ""
			})
			if !strings.HasPrefix(listing.Library, mpi.Library) || len(listing.Control) < 300 || !allowed {
				t.Errorf("%v: %q has %d control variables", launch, listing.Library, len(listing.Control))
			}
		}
	})
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	rig.CheckContains(t, shell.Must(append([]string{rig.Commprof(), "mpit", "--"}, mpi.Launch(1)...)...),
		"* "+unexpected+" (level)", "* btl_tcp_eager_limit = 65536")
	script := shell.Write("job.sh",
		"#!/bin/sh\n"+strings.Join(mpi.Launch(1, mpi.Build(shell, "ring", rig.App("ring.c"))), " ")+" && touch went-on")
	if shell.Must(rig.Commprof(), "mpit", "--", script); strings.Contains(shell.Must("ls"), "went-on") {
		t.Error("a script took the stopped program for a success")
	}
	rig.CheckContains(t, shell.Run(rig.Commprof(), "mpit", "--library", "/absent.so", "--", "mpirun.mpich").Stderr,
		"no MPI started", "/absent.so")
}
