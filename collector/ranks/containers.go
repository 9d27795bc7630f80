package ranks

import (
	"slices"
	"strings"

	"commprof/probe/segment"
	"commprof/profile"
)

// containerGap explains a marker, which is named after the runtime or after what kept the probe out of Apptainer.
func containerGap(marker string, final bool) (gap profile.Gap, done bool) {
	name := strings.TrimSuffix(marker, segment.SuffixContainer)
	awaited := strings.HasPrefix(name, segment.ContainerAwaited)
	if awaited {
		name = segment.ContainerAwaited
	}
	return profile.Gap{What: "MPI calls inside the container", Why: whyNotInContainer(name), Unseen: profile.UnseenProgram}, final || !awaited
}

func whyNotInContainer(name string) string {
	switch name {
	case segment.ContainerNotWanted:
		return "Apptainer ran without the probe, as the site's containers.bind setting or an empty " + segment.BindVariable + " asks. " +
			"To bind it in yourself: env " + segment.BindVariable + "=1 apptainer exec ..."
	case segment.ContainerWritable:
		return "Apptainer ran without the probe, because it can add no mount point to a writable container. It can with --writable-tmpfs or --overlay."
	case segment.ContainerRefused:
		return "Apptainer ran without the probe. Its apptainer.conf forbids binds or was not found, or commprof's files could not be bound. " +
			"commprof doctor tells your administrators more."
	case segment.ContainerAwaited:
		return "No program in one of Apptainer's containers loaded the probe. The container did not start, its programs are linked statically " +
			"or are for another processor, or it is an instance that was started outside this job."
	}
	runtime, known := map[string]string{"slurm": "Slurm's --container", "pyxis": "Pyxis"}[name]
	if !known {
		runtime = "a container runtime"
		if slices.Contains(strings.Fields(segment.OtherRuntimes), name) {
			runtime = name
		}
	}
	return "A program ran untouched under " + runtime + ", where the probe is out of reach. To profile there, mount commprof's lib/commprof " +
		"and run_dir (under commprof run, $" + segment.DirectoryVariable + ") at the same paths as on the node, and export " + segment.MountedVariable + "=1."
}
