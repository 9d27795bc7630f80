package command_test

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/predict"
	"commprof/local/calibrate"
	"commprof/test/rig"
)

func predicted(shell rig.Shell, arguments string) (answer predict.Prediction) {
	shell.T.Helper()
	if err := json.Unmarshal([]byte(shell.Must(commprof(strings.Fields("predict --format json "+arguments)...)...)), &answer); err != nil {
		shell.T.Fatal(err)
	}
	return answer
}

// TestCalibrateAndPredict asserts no time that was measured, as the machine may be busy.
func TestCalibrateAndPredict(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		shell = shell.With("OMPI_MCA_btl_vader_eager_limit=10000", "OMPI_MCA_btl_sm_eager_limit=10000")
		shell.Timeout = 5 * time.Minute
		app := mpi.Build(shell, "ring", rig.App("ring.c"))
		launch := mpi.Launch(2)
		if mpi.Name != "openmpi" && mpi.Name != "mpich" {
			launch = append(launch, app) // its launcher serves several libraries
		}
		said := shell.Must(slices.Concat(commprof("calibrate", "-o", "here.toml", "--"), launch)...)
		here, err := calibrate.Load(filepath.Join(shell.Folder, "here.toml"))
		if err != nil || !strings.HasPrefix(here.Calibration.Library, mpi.Library) ||
			here.Node.OneWay(0) <= 0 || here.Cluster.Ranges != nil ||
			!strings.Contains(said, "Not measured: the network") {
			t.Fatalf("%v, %+v after:\n%s", err, here, said)
		}
		if limit := here.Node.EagerLimit; strings.HasPrefix(mpi.Name, "openmpi") && (limit > 10000 || limit < 9900) {
			t.Errorf("the eager limit is %d, and should be 10000 less a header", limit)
		}

		shell.Must(slices.Concat(commprof("run", "-o", "traced", "--with", "trace", "--"), mpi.Launch(2, app))...)
		shell.Must(slices.Concat(commprof("run", "-o", "plain", "--"), mpi.Launch(2, app))...)
		for _, name := range []string{"traced", "plain"} {
			ideal, slow := predicted(shell, name+" --ideal"), predicted(shell, name+" --latency 1000s --bandwidth 1B/s")
			if ideal.Predicted > ideal.Measured || slow.Predicted < 1000 || ideal.Baseline != nil ||
				(slow.Method == predict.ByBound) != (name == "plain") {
				t.Errorf("%s: %+v\n%+v", name, ideal, slow)
			}
		}
		shell.Write("site.toml", "[predict]\ncalibration = '"+shell.Folder+"/here.toml'")
		if answer := predicted(shell, "traced --config site.toml"); answer.Baseline == nil || answer.Baseline.Seconds < answer.Compute {
			t.Errorf("with the site's calibration: %+v", answer)
		}
		if mpi.Name == "openmpi" {
			checkPredictionsWords(shell)
		}
	})
}

func checkPredictionsWords(shell rig.Shell) {
	shell.Write("gone.toml", "[predict]\ncalibration = '/no/such/file'")
	shell.Write("odd.toml", `name = "<b>\u001b[1m"`+"\n[node]\nlatency = '1s'\nbandwidth = '1GB/s'")
	for arguments, want := range map[string]string{
		"traced":                                        "network would save",
		"traced --ideal":                                "The replay's error is unknown",
		"traced --calibration here.toml":                "misses the measured time by",
		"traced --config gone.toml":                     "The site's calibration was left out",
		"traced --model ethernet-1g":                    "its ranks are split over 2",
		"traced --model ethernet-1g --ranks-per-node 1": "On 2 nodes with ethernet-1g it would take",
		"traced --model odd.toml --format html":         "&lt;b&gt;\uFFFD[1m",
		"traced --ranks-per-node 1":                     "On 2 nodes in all cases",
		"plain --sweep --cpu-speed 2":                   "With 2x the CPU speed in all cases",
		"traced --sweep":                                "100 MB/s",
		"traced --sweep --format pdf":                   "%PDF",
		"plain":                                         "a bound, as there is no trace",
		"plain --latency 2us":                           "a bound, not a prediction",
		"plain --latency 1us,2us":                       "lower bounds, not predictions",
	} {
		if got := shell.Must(commprof(strings.Fields("predict " + arguments)...)...); !strings.Contains(
			strings.Join(strings.Fields(got), " "), want) {
			shell.T.Errorf("%s lacks %q:\n%s", arguments, want, got)
		}
	}
}

func TestMistakesInPredictingGetTheirCause(t *testing.T) {
	shell := rig.NewShell(t, rig.OpenMPI().Environment...)
	shell.Write("bad.toml", "[node]\nlatency = 2us")
	for arguments, cause := range map[string]string{
		"predict":                           "give one job id",
		"predict x --latency 2":             "not a time",
		"predict x --bandwidth 10GB":        "not a rate",
		"predict x --ideal --latency 1us":   "does not go with",
		"predict x --cpu-speed NaN":         "give a number",
		"predict x --ranks-per-node 0":      "at least 1",
		"predict x --cyclic":                "needs --ranks-per-node",
		"predict x --model infiniband":      "the presets are ethernet-1g",
		"predict x --model bad.toml":        "bad.toml:2: a value with a unit needs quotes",
		"predict x --calibration none":      "no such file",
		"calibrate":                         "give the launcher",
		"calibrate -- no-such-launcher":     "command not found",
		"calibrate -o /no/where -- true":    "cannot write /no/where",
		"calibrate -- true":                 "no MPI started",
		"calibrate -- mpirun --format json": "go before the launcher",
		"calibrate -- mpirun.openmpi -n 1":  "needs at least 2",
	} {
		if got := shell.Run(commprof(strings.Fields(arguments)...)...); got.Status != 1 ||
			got.Stdout != "" || !strings.Contains(got.Stderr, cause) {
			t.Errorf("%s: %+v", arguments, got)
		}
	}
}
