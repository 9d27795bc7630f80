// Package withhold keeps secrets out of profiles. Of command lines and settings it lets through only what is known to be harmless.
// All else becomes a keyed hash, which still tells two runs apart.
package withhold

import (
	"path"
	"slices"
	"strings"

	"commprof/profile"
	"commprof/profile/reason"
)

// Filter is for one user's jobs. The zero value has no key, and puts the same mark for every value that it withholds.
type Filter struct {
	key       func() []byte
	siteNames []string // of settings whose values the site wants shown
}

// A mark has no space or colon, at which commands and lists of modules are split.
const markStart = "<withheld"

// HasMark reports whether a value was withheld from a text.
func HasMark(text string) bool { return strings.Contains(text, markStart) }

func (f Filter) mark(value string) string {
	return strings.TrimSuffix(markStart+"-"+f.hash("value", value, 4), "-") + ">"
}

// Profile filters the worlds and steps that have not been through a filter, as those of earlier releases. It changes nothing in p.
func (f Filter) Profile(p *profile.Profile) *profile.Profile {
	if p.IsFiltered() {
		return p
	}
	filtered := *p
	filtered.Worlds, filtered.Steps = slices.Clone(p.Worlds), slices.Clone(p.Steps)
	for i, world := range p.Worlds {
		filtered.Worlds[i] = f.World(world, nil)
	}
	for i, step := range p.Steps {
		filtered.Steps[i] = f.Step(step)
	}
	return &filtered
}

// World returns one that is safe to send and show. Files says which of Paths exist, and is nil where no one can look.
func (f Filter) World(w *profile.World, files map[string]bool) *profile.World {
	if w.Filtered != nil {
		return w
	}
	filtered, words := *w, wordsOf(w)
	filtered.Launch, filtered.Filtered = nil, f.receipt(words)
	filtered.Command = strings.Join(f.Words(words, func(name string) bool { return files[pathOf(w.Launch, name)] }), " ")
	s := &filtered.Settings
	for _, table := range []*map[string]string{&s.EagerLimits, &s.Forced, &s.Control, &s.Environment} {
		*table = f.settings(*table)
	}
	return &filtered
}

// Paths lists the files whose existence would let more of a world's command be shown.
func Paths(w *profile.World) (paths []string) {
	Filter{}.Words(wordsOf(w), func(name string) bool {
		if file := pathOf(w.Launch, name); file != "" {
			paths = append(paths, file)
		}
		return false
	})
	return paths
}

// pathOf does not clean the path, as SECRET/../input would then exist.
func pathOf(launch *profile.Launch, name string) string {
	switch {
	case launch == nil:
		return ""
	case path.IsAbs(name):
		return name
	case path.IsAbs(launch.Directory):
		return launch.Directory + "/" + name
	}
	return ""
}

// wordsOf has to guess where the words of an earlier release's command end, so it takes all after an interpreter's -c for the code.
func wordsOf(w *profile.World) []string {
	if w.Launch != nil {
		return w.Launch.Words
	}
	words := strings.Fields(w.Command)
	if code := scriptIn(words).code; code > 0 && code+1 < len(words) {
		return append(words[:code+1], strings.Join(words[code+1:], " "))
	}
	return words
}

// Step returns one that is safe to send. No report shows its command, so no file is looked for.
func (f Filter) Step(step profile.Step) profile.Step {
	if step.Filtered != nil || len(step.Command) == 0 {
		return step
	}
	words := step.Command
	step.Command, step.Filtered = f.Words(words, func(string) bool { return false }), f.receipt(words)
	runtimes := strings.Fields(reason.OtherRuntimes + " apptainer singularity")
	for i, word := range words {
		if name := path.Base(word); i > 0 && slices.Contains(runtimes, name) {
			step.Command[i] = name
		}
		step.ReplacesPreload = step.ReplacesPreload ||
			strings.Contains(word, "LD_PRELOAD=") && !strings.Contains(word, "libcommprof.so") && !strings.Contains(word, "$")
	}
	return step
}

func (f Filter) receipt(words []string) *profile.Filtered {
	arguments := strings.Join(words[min(1, len(words)):], " ")
	return &profile.Filtered{Key: f.hash("key", "", 4), Arguments: f.hash("arguments", arguments, 8)}
}

func (f Filter) settings(table map[string]string) map[string]string {
	if table == nil {
		return nil
	}
	filtered := make(map[string]string, len(table))
	for name, value := range table {
		if !isHarmless(value) && !f.shows(name) {
			value = f.mark(value)
		}
		filtered[name] = value
	}
	return filtered
}

// shows takes only exact names from the site.
func (f Filter) shows(setting string) bool {
	return slices.Contains(f.siteNames, setting) || isListed("setting", setting)
}

// Words filters a command line, word for word.
func (f Filter) Words(words []string, isFile func(name string) bool) []string {
	filtered, script := make([]string, len(words)), scriptIn(words)
	for i, word := range words {
		if (i == 0 || i == script.at) && programName.MatchString(strings.TrimPrefix(word, fileOption)) {
			filtered[i] = word
		} else {
			isValue := i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=")
			filtered[i] = f.word(word, isValue, isFile)
		}
	}
	return filtered
}

// word keeps a name that comes before a value. In what may be an option's value, an equals sign is more likely part of a password.
func (f Filter) word(word string, isValue bool, isFile func(string) bool) string {
	if isHarmless(word) || isOption(word) {
		return word
	}
	name, value, _ := strings.Cut(word, "=")
	isAssigned := value != "" && value[0] != '=' && len(name) <= longestName // base64 ends in equals signs
	switch {
	case isOption(name) && (strings.HasPrefix(name, "--") || isAssigned):
		name += "="
	case isAssigned && f.shows(name) && oneValue.MatchString(value):
		return word
	case isAssigned && (variableName.MatchString(name) || !isValue && inputName.MatchString(name)):
		name += "="
	default:
		name = optionLetter.FindString(word)
	}
	if value = word[len(name):]; isHarmless(value) || isFile(value) {
		return word
	}
	return name + f.mark(value)
}
