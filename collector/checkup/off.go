package checkup

import (
	"cmp"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// SwitchedOff is the text of the result that a node has while its off file exists.
const SwitchedOff = "Profiling is switched off."

// Off is the latest period in which a host had the off file, in Unix seconds by its own clock. Until is 0 while it lasts.
type Off struct {
	Since int64 `json:"since"`
	Until int64 `json:"until"`
}

// Lasts reports whether the file was there at the last look.
func (o Off) Lasts() bool { return o.Since != 0 && o.Until == 0 }

// Look returns the period as it is now. The file's own date is its start, so a late look loses none of it.
func (o Off) Look(file string) Off {
	var status unix.Stat_t
	switch there := unix.Stat(file, &status) == nil; {
	case there && !o.Lasts():
		return Off{Since: status.Ctim.Sec}
	case !there && o.Lasts():
		o.Until = time.Now().Unix()
	}
	return o
}

// OffFile is the one that the plugin's line names, or else the one beside the configuration.
func OffFile(named, configPath string) string {
	return cmp.Or(named, filepath.Join(filepath.Dir(configPath), "off"))
}
