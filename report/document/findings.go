package document

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"commprof/analysis/summary"
)

const leadingFindings, listedFindings = 3, 12

// A finding that loses less than this share is told because it is a fault, such as errors on a link.
const slightLoss = 0.001

// frontEvidence is how many further sentences each leading finding has room for.
func frontEvidence(report *summary.Report) int {
	switch len(report.Findings) {
	case 1:
		return 2
	case 2:
		return 1
	default:
		return 0
	}
}

func frontFindings(report *summary.Report) []Finding {
	var findings []Finding
	for i := range first(report.Findings, leadingFindings) {
		findings = append(findings, findingOf(report, i, frontEvidence(report)))
	}
	return findings
}

// furtherFindings holds the evidence and the findings that the front has no room for.
func furtherFindings(report *summary.Report) Section {
	section := Section{Heading: "More on the findings", About: "Losses are estimates, as shares of the job's core-hours. No loss is counted twice."}
	var evidence Notes
	for i, finding := range first(report.Findings, leadingFindings) {
		if rest := finding.Evidence[min(len(finding.Evidence), frontEvidence(report)):]; len(rest) > 0 {
			evidence = append(evidence, Fact{fmt.Sprintf("%d. %s", i+1, Capitalised(plain(finding.Title, nameLength))), plain(strings.Join(rest, " "), 2*sentenceLength)})
		}
	}
	if len(evidence) > 0 {
		section.Blocks = []Block{evidence}
	}
	for i := leadingFindings; i < min(len(report.Findings), listedFindings); i++ {
		section.Blocks = append(section.Blocks, findingOf(report, i, len(report.Findings[i].Evidence)))
	}
	section.Blocks = append(section.Blocks, leftOut(listedFindings, len(report.Findings))...)
	return section
}

func findingOf(report *summary.Report, index, evidence int) Finding {
	found := report.Findings[index]
	finding := Finding{
		Number: index + 1, Title: Capitalised(plain(found.Title, nameLength)),
		Loss:   fmt.Sprintf("%s lost, %s", estimatedShare(found.LostShare), CoreTime(found.LostCoreHours)),
		Text:   plain(found.Text+" "+strings.Join(first(found.Evidence, evidence), " "), 2*sentenceLength),
		Action: plain(strings.TrimSuffix(strings.TrimSpace(found.Action), strings.TrimSpace(found.Paste)), sentenceLength),
		Paste:  Verbatim(found.Paste), Link: webLink(found.Link),
	}
	if found.LostShare < slightLoss {
		finding.Loss = "little or no time lost"
	}
	if site := found.Site; site != nil && !isNamedIn(found.Text, site) {
		finding.Where = plain(site.Call, nameLength) + " at " + where(site.Place)
	}
	if len(report.Worlds) > 1 && found.World >= 0 && found.World < len(report.Worlds) {
		run := worldName(&report.Worlds[found.World])
		if found.Runs > 1 {
			run = fmt.Sprintf("%s, the worst of %d runs", run, found.Runs)
		}
		finding.Where = joined("; ", finding.Where, run)
	}
	return finding
}

func isNamedIn(text string, site *summary.Site) bool {
	if site.File == "" {
		return strings.Contains(text, site.Call) && strings.Contains(text, site.Function)
	}
	return strings.Contains(text, site.Call) && strings.Contains(text, fileAndLine(site.Place))
}

// webLink returns the link only if it is a plain http or https address.
func webLink(link string) string {
	parsed, err := url.Parse(link)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || len(link) > sentenceLength ||
		strings.ContainsFunc(link, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return ""
	}
	return link
}
