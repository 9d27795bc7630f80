package api

import (
	"net/http/httptest"
	"strings"
	"testing"
)

func TestACredentialCoversTheMethodAndTheQuery(t *testing.T) {
	for request, want := range map[string]string{
		"GET /v1/jobs/7/profile":                  "commprof /v1/jobs/7/profile",
		"GET /v1/summary?by=user&from=2026-01-01": "commprof /v1/summary?by=user&from=2026-01-01",
		"PUT /v1/mail?wanted=no":                  "commprof PUT /v1/mail?wanted=no",
	} {
		method, target, _ := strings.Cut(request, " ")
		if got := purpose(httptest.NewRequest(method, target, nil)); got != want {
			t.Errorf("%s is signed as %q", request, got)
		}
	}
}
