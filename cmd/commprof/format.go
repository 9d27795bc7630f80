package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"commprof/report"
	"commprof/report/document"
)

// textOrJSON is the --format of a command that draws nothing.
type textOrJSON struct{ json bool }

func (f *textOrJSON) addTo(command *cobra.Command) {
	command.Flags().Func("format", "`FORMAT`: text or json (default text)", func(name string) error {
		if f.json = strings.EqualFold(name, "json"); !f.json && !strings.EqualFold(name, "text") {
			return errors.New("the formats are text and json")
		}
		return nil
	})
}

// print keeps the notes out of JSON's way, on standard error.
func (f *textOrJSON) print(command *cobra.Command, result any, text string, notes []string) error {
	out, noteOut := command.OutOrStdout(), command.OutOrStdout()
	if f.json {
		encoded, err := json.MarshalIndent(result, "", "  ")
		if err != nil {
			return err
		}
		text, noteOut = string(document.SafeJSON(encoded))+"\n", command.ErrOrStderr()
	}
	_, err := io.WriteString(out, text)
	for _, note := range notes {
		_, _ = fmt.Fprintln(noteOut, note)
	}
	return err
}

// outputFlags are the --format and -o of a command that draws.
type outputFlags struct{ formatName, path string }

func (f *outputFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.formatName, "format", "", "`FORMAT`: text, json, html or pdf (default by the extension of -o, else text)")
	command.Flags().StringVarP(&f.path, "output", "o", "", "write to `FILE` instead of standard output")
}

// check returns the format, or why the result could not be written. A command calls it before any long work.
func (f *outputFlags) check() (format report.Format, err error) {
	if format = report.FormatOf(f.path); f.formatName != "" {
		if format, err = report.ParseFormat(f.formatName); err != nil {
			return "", err
		}
	}
	if format == report.PDF && destination(f.path).isTerminal() {
		return "", errors.New("a terminal cannot show a PDF: add -o FILE")
	}
	return format, destination(f.path).check()
}

// print writes the result as JSON, and the document as any other format.
func (f *outputFlags) print(command *cobra.Command, result any, d *document.Document) error {
	format, err := f.check()
	if err != nil {
		return err
	}
	content, err := report.Answer(result, d, format)
	if err != nil {
		return err
	}
	return destination(f.path).write(command, content)
}
