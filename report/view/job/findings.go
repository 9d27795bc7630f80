package job

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/advice"
)

const leadingFindings, listedFindings = 3, 12

// A finding that loses less than this share is told because it is a fault, such as errors on a link.
const slightLoss = 0.001

// frontEvidence is how many further sentences each leading finding has room for.
func frontEvidence(report *summary.Report) int { return max(0, leadingFindings-len(report.Findings)) }

func frontFindings(report *summary.Report) (findings []document.Finding) {
	for i, found := range document.First(advice.Of(report), leadingFindings) {
		findings = append(findings, findingOf(report, i+1, found, frontEvidence(report)))
	}
	return findings
}

// furtherFindings holds the evidence and the findings that the front has no room for.
func furtherFindings(report *summary.Report) document.Section {
	var evidence document.Notes
	var blocks []document.Block
	for i, found := range document.First(advice.Of(report), listedFindings) {
		if i >= leadingFindings {
			blocks = append(blocks, findingOf(report, i+1, found, len(found.Evidence)))
		} else if rest := found.Evidence[min(len(found.Evidence), frontEvidence(report)):]; len(rest) > 0 {
			evidence = append(evidence, document.Fact{
				Label: fmt.Sprintf("%d. %s", i+1, document.Capitalised(found.Title)),
				Value: document.Plain(strings.Join(rest, " "), 2*document.SentenceLength),
			})
		}
	}
	if len(evidence) > 0 {
		blocks = slices.Insert(blocks, 0, document.Block(evidence))
	}
	return document.Section{
		Heading: "More on the findings", About: "Losses are estimates, as shares of the job's core-hours. No loss is counted twice.",
		Blocks: append(blocks, document.LeftOut(listedFindings, len(report.Findings))...),
	}
}

func findingOf(report *summary.Report, number int, found advice.Finding, evidence int) document.Finding {
	finding := document.Finding{
		Number: number, Title: document.Capitalised(found.Title),
		Loss:   fmt.Sprintf("%s lost, %s", document.ShareValue(found.LostShare).Estimated().Text, words.CoreTime(found.LostCoreHours)),
		Text:   document.Plain(found.Text+" "+strings.Join(document.First(found.Evidence, evidence), " "), 2*document.SentenceLength),
		Action: document.Sentence(found.Action),
		Paste:  document.Verbatim(found.Paste), Link: webLink(found.Link),
	}
	if found.LostShare < slightLoss {
		finding.Loss = "little or no time lost"
	}
	if site := found.Site; site != nil && !isNamedIn(found.Text, site) {
		finding.Where = short(site.Call) + " at " + Where(site.Place)
	}
	if len(report.Worlds) > 1 && found.World >= 0 && found.World < len(report.Worlds) {
		worst := document.OnlyIf(found.Runs > 1, fmt.Sprintf(", the worst of %d runs", found.Runs))
		finding.Where = document.Joined("; ", finding.Where, worldName(&report.Worlds[found.World])+worst)
	}
	return finding
}

func isNamedIn(text string, site *summary.Site) bool {
	if site.File == "" {
		return strings.Contains(text, site.Call) && strings.Contains(text, site.Function)
	}
	return strings.Contains(text, site.Call) && strings.Contains(text, FileAndLine(site.Place))
}

// webLink returns the link only if it is a plain http or https address.
func webLink(link string) string {
	parsed, err := url.Parse(link)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || len(link) > document.SentenceLength ||
		strings.ContainsFunc(link, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
		return ""
	}
	return link
}
