package report_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	gomail "github.com/wneessen/go-mail"

	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/report"
	"commprof/report/mail"
	"commprof/test/rig"
)

func compose(t *testing.T, figures *summary.Report) *gomail.Msg {
	t.Helper()
	letter, err := mail.Write(figures, mail.Occasion{})
	if err != nil {
		t.Fatal(err)
	}
	message, err := mail.New(config.Mail{From: "commprof", Domain: "site.test"}).Compose(letter, []string{"a@site.test"})
	if err != nil {
		t.Fatal(err)
	}
	return message
}

// mailTexts returns the subject, and the text of each body and attachment by its type or name.
func mailTexts(t *testing.T, figures *summary.Report) map[string]string {
	t.Helper()
	message := compose(t, figures)
	texts := map[string]string{"subject": message.GetGenHeader(gomail.HeaderSubject)[0]}
	read := func(write func(io.Writer) (int64, error)) string {
		var content bytes.Buffer
		if _, err := write(&content); err != nil {
			t.Fatal(err)
		}
		return content.String()
	}
	for _, part := range message.GetParts() {
		texts[string(part.GetContentType())] = read(part.GetWriteFunc())
	}
	for _, file := range message.GetAttachments() {
		if texts[file.Name] = read(file.Writer); filepath.Ext(file.Name) == ".pdf" {
			texts[file.Name] = pdfText(t, texts[file.Name])
		}
	}
	return texts
}

func TestEveryPartOfTheMailHasTheVerdict(t *testing.T) {
	const verdict = "Job 1234 (melt) lost 21% to load imbalance"
	texts := mailTexts(t, jobOf("melt", 4, 4))
	for _, part := range []string{"text/html", "commprof-1234.pdf", "commprof-1234.html"} {
		rig.CheckContains(t, texts[part], verdict)
	}
	if texts["subject"] != verdict || !strings.HasPrefix(texts["text/plain"], verdict+"\n") {
		t.Errorf("the subject is %q, and the text:\n%s", texts["subject"], texts["text/plain"])
	}
}

func TestShortRunGetsAdviceOnlyOnRequest(t *testing.T) {
	figures := jobOf("melt", 4, 4)
	figures.TooShort = true
	for _, text := range mailTexts(t, figures) {
		rig.CheckContains(t, text, "too short to judge")
		checkLacks(t, text, "imbalance", "SLURM_DISTRIBUTION", "fewer ranks", "commprof place", "about as slow")
	}
	rig.CheckContains(t, render(t, figures, report.Text), "lost 21% to load imbalance", "This run was short", "SLURM_DISTRIBUTION")
}

// The pictures weigh most when no two cells are alike.
func TestNoisyJobsStaySmall(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	noisy := func(name string) summary.World {
		world := worldOf(name, 8, 24, 24)
		for i := range world.PerRank {
			world.PerRank[i].WaitSeconds = random.Float64() * runSeconds
		}
		for range 20_000 {
			world.Matrix = append(world.Matrix, summary.Edge{
				From: random.IntN(world.Ranks), To: random.IntN(world.Ranks),
				Traffic: summary.Traffic{Messages: random.Uint64N(1e9), Bytes: random.Uint64N(1e12)},
			})
		}
		for _, row := range world.Timeline.Rows {
			for i := range row.InMPI {
				row.InMPI[i] = new(random.Float64())
			}
		}
		return world
	}
	figures := jobOf("melt", 4)
	figures.Worlds = nil
	for _, name := range []string{"one", "two", "three"} {
		figures.Worlds = append(figures.Worlds, noisy(name))
		size, err := compose(t, figures).WriteTo(io.Discard)
		if page := len(render(t, figures, report.HTML)); err != nil || size > 2e6 || page > 5e6 {
			t.Errorf("%s programs: the mail has %d bytes and the page %d: %v", name, size, page, err)
		}
	}
}
