package checkup

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"commprof/internal/check"
	"commprof/internal/config"
)

func containers(bind, libraries string) check.Results {
	apptainer, _ := exec.LookPath("apptainer")
	singularity, _ := exec.LookPath("singularity")
	runtime, err := filepath.EvalSymlinks(cmp.Or(apptainer, singularity))
	script := filepath.Join(libraries, "apptainer-env.sh")
	switch {
	case bind == config.BindNever:
		return check.Containers.Pass("Nothing is bound into containers, as containers.bind asks.")
	case filepath.IsAbs(libraries) && exists(libraries) && !exists(script): // without a plugin, there is no folder to look in
		return check.Containers.Fail("%s is missing, so containers run unprofiled.", script).Do("Install commprof again.")
	case err != nil || !filepath.IsAbs(runtime):
		return check.Containers.Pass("There is no Apptainer on the PATH. The probe is bound into the containers of any that a job brings.")
	default:
		return apptainerConf(runtime)
	}
}

// apptainerConf repeats the probe's rule, which is in C and runs only when a job starts the runtime. A test holds the two together.
// The file is in the nearest etc folder above the runtime.
func apptainerConf(runtime string) check.Results {
	name := filepath.Base(runtime)
	for folder := runtime; folder != "/"; {
		folder = filepath.Dir(folder)
		path := filepath.Join(folder, "etc", name, name+".conf")
		text, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		isOff := func(key string) bool { return regexp.MustCompile(`(?m)^[ \t]*` + key + `[ \t=]*no`).Match(text) }
		if len(text) == 0 || isOff("user bind control") || isOff("enable overlay") && isOff("enable underlay") {
			return check.Containers.Warn("%s forbids the probe's binds, so containers run unprofiled.", path).
				Do(`Set user bind control = yes and enable overlay = yes there, or containers.bind = "never".`)
		}
		return check.Containers.Pass("The probe is bound into Apptainer's containers.")
	}
	return check.Containers.Warn("No etc folder above %s has its %s.conf, so containers run unprofiled.", runtime, name).
		Do("Link the folder that has it to /etc/%s.", name)
}
