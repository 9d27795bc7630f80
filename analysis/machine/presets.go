package machine

import (
	"io/fs"
	"strings"

	"commprof/etc"
)

// Presets gives the models of etc/machines, in order of name.
func Presets() (models []*Model) {
	paths, _ := fs.Glob(etc.Machines, "machines/*.toml")
	for _, path := range paths {
		source, _ := etc.Machines.ReadFile(path)
		model, err := Parse(path, string(source))
		if err != nil {
			panic(err) // they are built in, and tested
		}
		models = append(models, model)
	}
	return models
}

// Preset gives nil for an unknown name.
func Preset(name string) *Model {
	for _, model := range Presets() {
		if model.Name == name {
			return model
		}
	}
	return nil
}

// PresetNames is a comma list.
func PresetNames() string {
	var names []string
	for _, preset := range Presets() {
		names = append(names, preset.Name)
	}
	return strings.Join(names, ", ")
}
