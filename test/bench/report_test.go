package bench_test

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"time"

	"commprof/analysis"
	"commprof/internal/config"
	"commprof/profile/saved"
	"commprof/report"
	"commprof/report/mail"
)

// The limits hold for the largest job.
const (
	mostReportSeconds            = 30
	mostReportMemory             = 2 << 30
	mostPageBytes, mostMailBytes = 5e6, 2e6
)

// profileVariable makes the benchmark's binary a child that reports on one profile, so that its peak memory is of that alone.
const profileVariable = "COMMPROF_BENCH_PROFILE"

// stage is one step from a stored profile to its reports.
type stage struct {
	Name              string
	Seconds           float64
	Bytes, PeakMemory int
}

func (s stage) String() string {
	size := "-"
	if s.Bytes > 0 {
		size = fmt.Sprintf("%.3f", float64(s.Bytes)/1e6)
	}
	return fmt.Sprintf("%.2f\t%s\t%d", s.Seconds, size, s.PeakMemory>>20)
}

func BenchmarkReport(b *testing.B) {
	if path := os.Getenv(profileVariable); path != "" {
		reportOn(b, path)
		return
	}
	small, large := measureReport(b, [3]int{25, 20, 20}), measureReport(b, [3]int{50, 50, 40})
	rows := []string{
		"26 neighbours a rank\t10,000 ranks, s\toutput, MB\tpeak so far, MiB\t100,000 ranks, s\toutput, MB\tpeak so far, MiB\tx time",
	}
	for i, s := range large {
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%.1f", s.Name, small[i], s, s.Seconds/small[i].Seconds))
		if s.Seconds > mostReportSeconds || s.PeakMemory > mostReportMemory ||
			s.Name == string(report.HTML) && s.Bytes > mostPageBytes || s.Name == "mail" && s.Bytes > mostMailBytes {
			b.Errorf("%s is over a limit: %s", s.Name, s)
		}
	}
	printTable(b, rows)
}

func measureReport(b *testing.B, dims [3]int) (stages []stage) {
	path := filepath.Join(b.TempDir(), "profile.commprof")
	data, err := stencilJob(dims).Encode()
	if err == nil {
		err = os.WriteFile(path, data, 0o644)
	}
	if err != nil {
		b.Fatal(err)
	}
	child := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=^BenchmarkReport$", "-test.benchtime=1x")
	child.Env = append(child.Environ(), profileVariable+"="+path)
	if output, err := child.CombinedOutput(); err != nil {
		b.Fatalf("%v:\n%s", err, output)
	}
	if data, err = os.ReadFile(path + ".json"); err == nil {
		err = json.Unmarshal(data, &stages)
	}
	if err != nil {
		b.Fatal(err)
	}
	return stages
}

// peakMemory is the kernel's high-water mark. That of getrusage would count the parent's memory too, as it survives exec.
func peakMemory(b *testing.B) int {
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		b.Fatal(err)
	}
	var kibibytes int
	if _, err := fmt.Sscanf(regexp.MustCompile(`VmHWM:.*`).FindString(string(status)), "VmHWM: %d", &kibibytes); err != nil {
		b.Fatal(err)
	}
	return kibibytes << 10
}

// reportOn does all in one process, and leaves garbage collection as it is.
func reportOn(b *testing.B, path string) {
	var stages []stage
	began := time.Now()
	start := began
	done := func(name string, bytes int, err error) {
		if err != nil {
			b.Fatal(name, err)
		}
		stages, start = append(stages, stage{name, time.Since(start).Seconds(), bytes, peakMemory(b)}), time.Now()
	}
	stored, err := saved.Load(path)
	done("read the profile", 0, err)
	figures := analysis.Of(stored, config.DefaultAdvice())
	done("analyse", 0, nil)
	for _, format := range []report.Format{report.Text, report.FullText, report.HTML, report.PDF, report.JSON} {
		content, err := report.Render(figures, format)
		done(string(format), len(content), err)
	}
	letter, err := mail.Write(figures, mail.Occasion{})
	if err != nil {
		b.Fatal(err)
	}
	message, err := mail.New(config.Mail{From: "commprof", Domain: "site.test"}).Compose(letter, []string{"user1@site.test"})
	if err != nil {
		b.Fatal(err)
	}
	size, err := message.WriteTo(io.Discard)
	done("mail", int(size), err)
	runtime.KeepAlive(stored) // as the server holds it

	data, err := json.Marshal(append(stages, stage{"all", time.Since(began).Seconds(), 0, peakMemory(b)}))
	if err == nil {
		err = os.WriteFile(path+".json", data, 0o644)
	}
	if err != nil {
		b.Fatal(err)
	}
}
