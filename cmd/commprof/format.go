package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"commprof/report"
	"commprof/report/document"
)

// output is a command's --format, and its -o if it has one.
type output struct {
	offered report.Formats
	format  report.Format // as given, until check has settled it
	path    destination
}

// addFormat gives a command --format text|json, and no -o.
func (o *output) addFormat(command *cobra.Command) {
	o.offered, o.format = report.Formats{report.Text, report.JSON}, report.Text
	command.Flags().Func("format", "`FORMAT`: text or json (default text)", o.setFormat)
}

// addFormatAndFile gives a command --format and -o.
func (o *output) addFormatAndFile(command *cobra.Command, offered ...report.Format) {
	o.offered = offered
	otherwise := document.OnlyIf(offered[0] == report.Text, ", else text")
	usage := fmt.Sprintf("`FORMAT`: %s (default by the extension of -o%s)", o.offered.Listed("or"), otherwise)
	command.Flags().Func("format", usage, o.setFormat)
	command.Flags().StringVarP((*string)(&o.path), "output", "o", "", "write to `FILE` instead of standard output")
}

// addDrawn is addFormatAndFile for a command whose answer is a document.
func (o *output) addDrawn(command *cobra.Command, further ...report.Format) {
	o.addFormatAndFile(command, append(report.Formats{report.Text, report.JSON, report.HTML, report.PDF}, further...)...)
}

func (o *output) setFormat(name string) (err error) {
	if name != "" {
		o.format, err = o.offered.Parse(name)
	}
	return err
}

// settle takes the format from the file's name if none was given, and else the fallback.
func (o *output) settle(fallback report.Format) (err error) {
	if o.format == "" {
		o.format, err = o.offered.OfFile(string(o.path))
	}
	o.format = cmp.Or(o.format, fallback)
	return err
}

// check settles the format, and says why the result could not be written. A command calls it before any long work.
func (o *output) check() error {
	if err := o.settle(report.Text); err != nil {
		return err
	}
	if o.format == report.PDF && o.path.isTerminal() {
		return errors.New("a terminal cannot show a PDF: add -o FILE")
	}
	return o.path.check()
}

// print writes the result as JSON, and the document as any other format.
func (o *output) print(command *cobra.Command, result any, d *document.Document) error {
	if err := o.check(); err != nil {
		return err
	}
	content, err := report.Answer(result, d, o.format)
	if err != nil {
		return err
	}
	return o.path.write(command, content)
}

// printText is print for an answer that is plain text. It keeps the notes out of JSON's way, on standard error.
func (o *output) printText(command *cobra.Command, result any, text string, notes ...string) (err error) {
	noteOut := command.OutOrStdout()
	if o.format == report.JSON {
		noteOut, err = command.ErrOrStderr(), o.print(command, result, nil)
	} else {
		err = o.path.write(command, []byte(text))
	}
	for _, note := range notes {
		_, _ = fmt.Fprintln(noteOut, note)
	}
	return err
}
