package checkup

import (
	"path/filepath"
	"reflect"

	"golang.org/x/sys/unix"

	"commprof/internal/check"
	"commprof/internal/config"
)

// BadConfiguration is the result for a file that does not load.
func BadConfiguration(err error) check.Results {
	return check.Configuration.Fail("%v", err).Do("Mend the file, or have `commprof setup` write it. Until then no job is profiled.")
}

// Permissions says what is wrong with who may read and change the file.
func Permissions(path string) check.Results {
	var file, folder unix.Stat_t
	switch {
	case unix.Stat(path, &file) != nil || unix.Stat(filepath.Dir(path), &folder) != nil:
		return nil
	case file.Mode&0o004 == 0 || folder.Mode&0o001 == 0:
		return check.Configuration.Fail("Users cannot read %s, so their commands fail.", path).
			Do("Run: chmod a+rX %s %s", filepath.Dir(path), path)
	case file.Mode&0o002 != 0:
		return check.Configuration.Fail("Every user can change %s, which root obeys.", path).Do("Run: chmod o-w %s", path)
	case file.Uid != 0 || file.Gid != 0 && file.Mode&0o020 != 0:
		return check.Configuration.Warn("Someone other than root can change %s, which root obeys.", path).
			Do("Run: chown root %s; chmod g-w %[1]s", path)
	default:
		return nil
	}
}

// reread returns the file as the plugin finds it now, which a collector that started earlier may not match.
func reread(running *config.Config) (*config.Config, check.Results) {
	now, err := config.Load(running.Path)
	if err != nil {
		return running, BadConfiguration(err)
	}
	used := func(c *config.Config) []any {
		return []any{c.Cluster, c.RunDir, c.Collector, c.Database.Address, c.Database.Name, c.Database.Collector, c.Database.TLS}
	}
	problems := Permissions(running.Path)
	if !reflect.DeepEqual(used(running), used(now)) {
		problems = append(problems, check.Configuration.Fail("The collector runs with settings that have changed since.").
			Do("Restart commprof-collector there.")...)
	}
	return now, problems
}
