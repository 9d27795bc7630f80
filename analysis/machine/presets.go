package machine

import (
	"io/fs"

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
