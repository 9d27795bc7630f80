package api

import (
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/monitor"
	"commprof/profile"
	"commprof/server/query"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

// documented returns the first column of the table under a heading of the manual's page.
func documented(t *testing.T, heading string) (cells []string) {
	page, err := os.ReadFile(rig.Path("docs", "routes.md"))
	rig.Check(t, err)
	_, text, _ := strings.Cut(string(page), "# "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n#")
	for _, match := range regexp.MustCompile("(?m)^\\| (?:`(.+?)`|(\\d+)) \\|").FindAllStringSubmatch(text, -1) {
		cells = append(cells, match[1]+match[2])
	}
	slices.Sort(cells)
	return cells
}

func TestTheManualListsEachRouteAndParameter(t *testing.T) {
	source, err := os.ReadFile("routes.go")
	rig.Check(t, err)
	parameters := map[string]bool{}
	for _, match := range regexp.MustCompile(`\.(?:Get|Has)\("(\w+)"\)`).FindAllStringSubmatch(string(source), -1) {
		parameters[match[1]] = true
	}
	for heading, want := range map[string][]string{
		"The server":  slices.Sorted(maps.Keys(new(Server).routes())),
		"The monitor": slices.Sorted(maps.Keys(monitor.New(slog.Default(), nil, nil).Routes())),
		"Parameters":  slices.Sorted(maps.Keys(parameters)),
	} {
		if got := documented(t, heading); !slices.Equal(got, want) {
			t.Errorf("%s: the manual has %q, and the code %q", heading, got, want)
		}
	}
}

func TestEveryRouteButHealthNeedsProof(t *testing.T) {
	for pattern, handler := range new(Server).routes() {
		if method, path, _ := strings.Cut(pattern, " "); path != healthRoute {
			answer := httptest.NewRecorder()
			if handler.ServeHTTP(answer, httptest.NewRequest(method, path, nil)); answer.Code != http.StatusUnauthorized {
				t.Errorf("%s answers %d without proof", pattern, answer.Code)
			}
		}
	}
}

func TestEachRefusalHasTheStatusThatTheManualGives(t *testing.T) {
	settings, db := database.Start(t)
	settings.Slurm.BinDir = t.TempDir()
	for id := range uint32(2) {
		job := profile.Job{
			Cluster: settings.Cluster, ID: id + 1, UID: uint32(os.Getuid()), Start: time.Unix(1000, 0), End: time.Unix(1060, 0),
		}
		run, err := db.RunOf(t.Context(), job)
		if rig.Check(t, err); job.ID == 2 { // as retention leaves it
			rig.Check(t, db.SaveResult(t.Context(), run, store.Result{Record: centre.Bare(job), Mail: store.MailSent}))
		}
	}
	log := slog.New(slog.DiscardHandler)
	s, err := Listen(settings, query.New(t.Context(), settings, db, log), http.NotFound, log)
	rig.Check(t, err)
	background(t, s.Serve)
	check := func(request string, want int) {
		method, target, _ := strings.Cut(request, " ")
		path, rawQuery, _ := strings.Cut(target, "?")
		values, _ := url.ParseQuery(rawQuery)
		response, err := send(t.Context(), settings, method, "", path, values)
		if response == nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != want || want != 200 && !slices.Contains(documented(t, "Errors"), fmt.Sprint(want)) {
			t.Errorf("%s: got %d, want %d, which the manual must list: %v", request, response.StatusCode, want, err)
		}
	}
	for request, want := range map[string]int{
		"GET /v1/jobs?since=2026-01-01&limit=5":                       200,
		"GET /v1/jobs?since=2026-01-01":                               400,
		"GET /v1/jobs?limit=5":                                        400,
		"GET /v1/jobs?since=2026-01-01&limit=5&uid=ann":               400,
		"GET /v1/summary?from=2026-01-01&before=2026-01-02&by=user":   200,
		"GET /v1/summary?from=2026-01-01&before=2026-01-01&by=user":   400,
		"GET /v1/summary?before=2026-01-02&by=user":                   400,
		"GET /v1/summary?from=2026-01-01&before=2026-01-02&by=colour": 400,
		"GET /v1/jobs/x/profile":                                      400,
		"GET /v1/jobs/1/profile":                                      409,
		"GET /v1/jobs/2/profile":                                      410,
		"GET /v1/jobs/3/profile":                                      404,
		"GET /v1/jobs/2/live?run=1":                                   200,
		"GET /v1/jobs/2/live?run=0":                                   404,
		"GET /v1/jobs/2/live?run=2":                                   404,
		"PUT /v1/mail?unasked=false":                                  200,
		"PUT /v1/mail":                                                400,
		"PUT /v1/server":                                              405,
	} {
		check(request, want)
	}
	db.Close()
	check("GET /v1/mail", 503)
}
