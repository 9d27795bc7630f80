// Package wording makes sentences from files that someone who is no Go programmer can correct.
//
// A file is a text/template. A line that starts with a label, such as "text: ", opens a part with that label. Other
// lines carry the open part on, after one space. Indentation means nothing, and a line that starts with "# " is a comment:
//
//	text: Rank {{.Rank}} waited for {{time .Seconds}}.
//	{{if .Barrier}}
//	  evidence: Removing the barrier helps only if nothing else
//	    holds the ranks together.
//	{{end}}
//
// Labels and line ends are found in the file and never in the values, so a user's text stays text.
package wording

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"commprof/internal/words"
)

// Book is a folder with a file ID.txt for each id. All can use what its shared.txt defines.
type Book struct {
	Files fs.FS
	Funcs template.FuncMap // besides those that every book has

	parsed *sync.Map // templates by id, as parsing takes far longer than saying
}

// Open returns the book in an embedded folder "words".
func Open(files embed.FS, funcs template.FuncMap) Book {
	folder, _ := fs.Sub(files, "words") // it fails only for a malformed name
	return Book{Files: folder, Funcs: funcs, parsed: &sync.Map{}}
}

// Parts holds what was said under each label, in order.
type Parts map[string][]string

// One joins the parts that have a label.
func (p Parts) One(label string) string { return strings.Join(p[label], " ") }

// Say words a value by the file for an id. With an error come the parts that were said before it.
func (b Book) Say(id string, value any) (Parts, error) {
	out := &speaker{parts: Parts{}}
	file, err := b.template(id)
	if err == nil {
		file, err = file.Clone()
	}
	if err != nil {
		return out.parts, err
	}
	return out.parts, file.Option("missingkey=error").Funcs(out.marks()).Execute(out, value)
}

func (b Book) template(id string) (*template.Template, error) {
	parsed := cmp.Or(b.parsed, &sync.Map{})
	if file, found := parsed.Load(id); found {
		return file.(*template.Template), nil
	}
	source, err := fs.ReadFile(b.Files, id+".txt")
	if err != nil {
		return nil, err
	}
	shared, _ := fs.ReadFile(b.Files, "shared.txt") // a book need not have one
	file, err := template.New(id).Funcs(funcs()).Funcs(b.Funcs).Funcs(new(speaker).marks()).Parse(marked(source) + marked(shared))
	if err == nil {
		parsed.Store(id, file)
	}
	return file, err
}

var label = regexp.MustCompile(`^([a-z_]+): `)

// marked turns a file's labels and line ends into calls.
func marked(source []byte) string {
	var all strings.Builder
	for line := range strings.Lines(string(source)) {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line+" ", "# ") {
			all.WriteString(label.ReplaceAllString(line, `{{openPart "$1"}}`))
		}
		all.WriteString("{{endLine\n}}") // the line break keeps an error's line number true
	}
	return all.String()
}

// speaker sorts a template's output into parts. A part in which nothing is said is left out.
type speaker struct {
	parts          Parts
	label          string
	begun, newLine bool
}

func (s *speaker) marks() template.FuncMap {
	return template.FuncMap{"openPart": s.open, "endLine": s.endLine}
}

func (s *speaker) open(label string) string {
	s.label, s.begun = label, false
	return ""
}

func (s *speaker) endLine() string {
	s.newLine = true
	return ""
}

func (s *speaker) Write(text []byte) (int, error) {
	said := s.parts[s.label]
	switch {
	case len(text) == 0:
		return 0, nil
	case !s.begun:
		s.parts[s.label] = append(said, string(text))
	case s.newLine:
		said[len(said)-1] += " " + string(text)
	default:
		said[len(said)-1] += string(text)
	}
	s.begun, s.newLine = true, false
	return len(text), nil
}

// funcs take any type of number, and any slice.
func funcs() template.FuncMap {
	return template.FuncMap{
		"time":    words.Time,
		"percent": words.Percent,
		"bytes":   func(bytes any) string { return words.Bytes(whole(bytes)) },
		"grouped": func(count any) string { return words.Grouped(whole(count)) },
		"counted": func(count any, noun string) string { return words.Counted(whole(count), noun) },
		"join":    func(items any, separator string) string { return strings.Join(printed(items), separator) },
		"listed":  listed,
	}
}

func whole(number any) uint64 {
	return reflect.Indirect(reflect.ValueOf(number)).Convert(reflect.TypeFor[uint64]()).Uint()
}

func printed(items any) (texts []string) {
	for _, item := range reflect.ValueOf(items).Seq2() {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
}

// listed names the first few, and counts the rest.
func listed(items any) string {
	const longest = 3
	names := printed(items)
	if len(names) > longest {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:longest], ", "), len(names)-longest)
	}
	return strings.Join(names, ", ")
}
