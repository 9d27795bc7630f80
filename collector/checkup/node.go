// Package checkup looks at the files of one host. A collector sends its node's results to the database, where
// `commprof doctor` finds them.
package checkup

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/spool"
	"commprof/internal/addresses"
	"commprof/internal/check"
	"commprof/internal/config"
	"commprof/internal/release"
	"commprof/probe/preload"
	"commprof/slurm"
)

// Node is what a compute node says of itself. Older and newer collectors write it too, so keys are only ever added.
type Node struct {
	Version  string        `json:"version"`
	Interval time.Duration `json:"interval"` // the longest until the next
	Front    Front         `json:"front"`
	Results  check.Results `json:"results"`
	Encrypts bool          `json:"encrypts"` // what it sends to the database, or that never leaves its host
	SealsTo  string        `json:"seals_to"` // the public key
}

// ThisNode only reads files, as thousands of nodes run it again and again.
func ThisNode(running *config.Config) Node {
	settings, problems := reread(running)
	node := Node{Version: release.Version(), Results: problems, SealsTo: running.Database.PublicKey}
	node.Encrypts = running.Database.TLS.On() || addresses.IsWithinHost(running.Database.Address)
	node.Front, problems = FindFront(slurm.LocalPlugstack(), settings.Path)
	libraries := filepath.Dir(node.Front.Path)
	if resolved, err := filepath.EvalSymlinks(node.Front.Path); err == nil {
		libraries = filepath.Dir(resolved)
		problems = append(problems, companions(libraries)...)
	}
	node.Results = slices.Concat(node.Results, problems, runDirectory(settings), papi(settings.PAPI), containers(settings.Bind, libraries))
	return node
}

func companions(libraries string) check.Results {
	err := preload.CheckProbe(filepath.Join(libraries, preload.ProbeName))
	if err == nil {
		_, err = exec.LookPath(filepath.Join(libraries, release.StepProgram))
	}
	if err != nil {
		return check.Plugin.Fail("Jobs run unprofiled: %v.", err).Do("Install commprof again, where every user can read it.")
	}
	return nil
}

func runDirectory(settings *config.Config) check.Results {
	folder := settings.RunDir
	var status unix.Stat_t
	if unix.Stat(folder, &status) == nil && (status.Uid != 0 || status.Mode&0o023 != 0o001) {
		return check.RunDirectory.Fail("%s must be root's, open for users to pass through, and writable by no one else.", folder).
			Do("Run: chown root %s; chmod 711 %[1]s", folder)
	}
	for _, path := range []string{folder, settings.Collector.SpoolDir} {
		if !exists(path) {
			path = filepath.Dir(path) // it is made when it is needed
		}
		var disk unix.Statfs_t
		switch err := unix.Statfs(path, &disk); {
		case err != nil:
			return check.RunDirectory.Fail("%s does not exist.", path).Do("Make it, or change run_dir or collector.spool_dir.")
		case disk.Flags&unix.ST_RDONLY != 0:
			return check.RunDirectory.Fail("%s is read-only.", path).Do("Mount it for writing, or change run_dir or collector.spool_dir.")
		case disk.Blocks > 0 && disk.Bfree*uint64(disk.Bsize) < 4<<20:
			return check.RunDirectory.Fail("%s is full.", path).Do("Make room there. Each running rank needs 2.25 MiB in run_dir.")
		}
	}
	if spool.Spare(settings.Collector.SpoolDir) == 0 {
		return check.RunDirectory.Warn("The disk of %s is nearly full, so the spool takes nothing.", settings.Collector.SpoolDir).
			Do("Make room there. Until then, profiles wait in run_dir whenever the database is down.")
	}
	if strings.HasPrefix(folder, "/tmp/") || strings.HasPrefix(folder, "/dev/shm/") {
		return check.RunDirectory.Warn("job_container/tmpfs would hide %s from jobs.", folder).Do("Set run_dir to a folder under /run.")
	}
	return check.RunDirectory.Pass("%s and the spool take writes.", folder)
}

func papi(settings config.PAPI) check.Results {
	if slices.Contains(settings.OffInPartitions, "*") {
		return check.PAPI.Pass("Processor events are switched off.")
	}
	text, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	level, err := strconv.Atoi(strings.TrimSpace(string(text)))
	cache, _ := os.ReadFile("/etc/ld.so.cache")
	switch {
	case err != nil:
		return check.PAPI.Warn("The kernel has no perf events, so reports lack processor events.").
			Do(`Use a kernel that has them, or set papi.off_in_partitions = ["*"].`)
	case level > 2:
		return check.PAPI.Warn("kernel.perf_event_paranoid is %d, so reports lack processor events.", level).
			Do("Put kernel.perf_event_paranoid = 2 into a file in /etc/sysctl.d, and run: sysctl --system")
	case settings.Library != "" && !exists(settings.Library):
		return check.PAPI.Warn("papi.library is %s, which does not exist.", settings.Library).Do("Correct it, or leave it empty.")
	case settings.Library == "" && !bytes.Contains(cache, []byte("libpapi.so")):
		return check.PAPI.Warn("There is no PAPI, so reports lack floating-point operations unless the user asks for them.").
			Do("Install PAPI, or name yours in papi.library.")
	default:
		return check.PAPI.Pass("PAPI is there, and the kernel lets users count events.")
	}
}
