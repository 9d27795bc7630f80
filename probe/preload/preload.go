// Package preload works out the environment that loads the probe into a command.
package preload

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/probe/allow"
	"commprof/probe/segment"
)

// ProbeName is the probe's file name.
const ProbeName = "libcommprof.so"

// PlatformToken is replaced by glibc's loader. With the braces, a shell or make that expands it once more leaves
// nothing of it behind, unless it has a variable of that name.
const PlatformToken = "${PLATFORM}"

// PolicyJobVariable tells a job's steps that its batch step was profiled by policy. It holds the job's id, so it
// means nothing to a job that inherits it. Its prefix gets it past any --export.
const PolicyJobVariable = "SLURM_COMMPROF_POLICY_JOB"

// NarrowLoaders start 32-bit programs. `make generate` copies the list into etc/apptainer-env.sh.
const NarrowLoaders = "/lib/ld-linux.so.2 /lib/ld-linux-armhf.so.3"

const preloadVariable = "LD_PRELOAD"

// A program may define AddressSanitizer's default options itself, and so hide the probe's.
const asanVariable, asanOption = "ASAN_OPTIONS", "verify_asan_link_order=0"

// Change sets a variable, or removes it if Value is empty.
type Change struct{ Name, Value string }

// Apply returns an environment with the changes made.
func Apply(environment []string, changes []Change) []string {
	for _, change := range changes {
		environment = slices.DeleteFunc(environment, func(entry string) bool { return strings.HasPrefix(entry, change.Name+"=") })
		if change.Value != "" {
			environment = append(environment, change.Name+"="+change.Value)
		}
	}
	return environment
}

// Plan is what the user and the site ask of the probe.
type Plan struct {
	Options  options.Options
	Settings *config.Config
	ByPolicy bool   // the user did not ask
	OffFile  string // once it exists, programs that start shed the probe
}

// On loads the probe ahead of the user's own libraries, so that it sees each call before another tool does.
// It sets or removes each of the probe's variables, since a step inherits those of the one that started it.
func On(getenv func(string) string, probe, directory string, plan Plan) []Change {
	mpit := ""
	if plan.Options.NoMPIT {
		mpit = segment.Off
	}
	changes := []Change{
		{preloadVariable, strings.Join(append([]string{forEachPlatform(probe)}, UsersOwn(getenv(preloadVariable))...), ":")},
		{segment.DirectoryVariable, directory},
		{segment.ExcludeVariable, strings.Join(plan.excluded(), ":")},
		{segment.EventsVariable, plan.events(getenv("SLURM_JOB_PARTITION"))},
		{segment.PAPILibraryVariable, plan.Settings.PAPI.Library},
		{segment.MPITVariable, mpit},
		{segment.TraceVariable, plan.traceLimits()},
		{segment.AllowVariable, plan.allowed()},
		{segment.OffFileVariable, plan.OffFile},
		{segment.BindVariable, plan.bind()},
	}
	if asan := getenv(asanVariable); !strings.Contains(asan, asanOption) {
		changes = append(changes, Change{asanVariable, strings.TrimSuffix(asanOption+":"+asan, ":")})
	}
	return changes
}

// forEachPlatform names the probe so that the loader of a 32-bit program finds an empty library, and has nothing to
// complain of. packaging/preload makes the folder.
func forEachPlatform(probe string) string {
	const atPlatform = 15
	if !slices.ContainsFunc(strings.Fields(NarrowLoaders), exists) {
		return probe // no such program can start, and a plain path is safe in any shell
	}
	entry := filepath.Join(filepath.Dir(probe), "preload", PlatformToken, ProbeName)
	// Some emulators and sandboxes name no platform, and the loader then refuses the path.
	vector, err := unix.Auxv()
	namesNone := err == nil && !slices.ContainsFunc(vector, func(pair [2]uintptr) bool { return pair[0] == atPlatform })
	if namesNone || !exists(entry) {
		return probe
	}
	return entry
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (p Plan) excluded() []string {
	if p.ByPolicy {
		return slices.Concat(p.Settings.Probe.Exclude, p.Settings.Policy.ExcludePrograms)
	}
	return p.Settings.Probe.Exclude
}

func (p Plan) traceLimits() string {
	if !p.Options.Trace {
		return ""
	}
	return fmt.Sprint(p.Settings.Probe.TraceLimit, p.Settings.Probe.TraceJobLimit)
}

func (p Plan) bind() string {
	if p.Settings.Bind == config.BindAlways || p.Settings.Bind == config.BindAsked && !p.ByPolicy {
		return "1"
	}
	return ""
}

func (p Plan) events(partition string) string {
	for _, pattern := range p.Settings.PAPI.OffInPartitions {
		if matched, _ := path.Match(pattern, partition); matched {
			return segment.OffBySite
		}
	}
	if p.Options.NoPAPI {
		return segment.Off
	}
	return strings.Join(p.Options.PAPIEvents, "+")
}

func (p Plan) allowed() string {
	added := p.Settings.MPIT
	return allow.Entries(allow.Performance, added.Performance) + allow.Entries(allow.Control, added.Control) +
		allow.Entries(allow.Environment, added.Environment)
}

// Off takes an inherited probe out again.
func Off(getenv func(string) string) []Change {
	return []Change{{preloadVariable, strings.Join(UsersOwn(getenv(preloadVariable)), ":")}, {segment.DirectoryVariable, ""}}
}

// CanLoad reports whether the loader would take the path as one item of its list.
func CanLoad(path string) bool { return !strings.ContainsAny(path, ": $") }

// CheckProbe keeps the loader from complaining in every process of the job.
func CheckProbe(probe string) error {
	if !CanLoad(probe) {
		return fmt.Errorf("LD_PRELOAD cannot name %s: install commprof under a path with no space, colon or dollar sign", probe)
	}
	for path, needed := probe, os.FileMode(0o004); path != "/"; path, needed = filepath.Dir(path), 0o001 {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if info.Mode()&needed == 0 {
			return fmt.Errorf("users cannot load the probe, because %s is closed to them", path)
		}
	}
	return nil
}

// UsersOwn lists the libraries other than the probe in a value of LD_PRELOAD.
func UsersOwn(list string) []string {
	libraries := strings.FieldsFunc(list, func(r rune) bool { return r == ':' || r == ' ' })
	return slices.DeleteFunc(libraries, func(path string) bool { return filepath.Base(path) == ProbeName })
}
