package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"commprof/internal/config"
	"commprof/server/limit"
)

const mungeScheme = "Munge "

// errNoProof says that this host has no way to vouch for its users.
var errNoProof = errors.New("cannot prove to the server who you are: this host has no munge command, " +
	"no sackd or slurmd together with the TLS that `commprof setup` turns on, and no `commprof relay`")

// identify returns the caller's uid.
func (s *Server) identify(r *http.Request) (uint32, error) {
	if uid, known := peerOf(r); known {
		return uid, nil
	}
	if credential, ok := strings.CutPrefix(r.Header.Get("Authorization"), relayScheme); ok {
		return vouchedFor(credential, s.relaySecret)
	}
	token, bySlurm := strings.CutPrefix(r.Header.Get("Authorization"), sackScheme)
	credential, byMunge := strings.CutPrefix(r.Header.Get("Authorization"), mungeScheme)
	if bySlurm && r.TLS == nil { // unlike MUNGE's, a token can be used again by whoever has seen it
		return 0, errors.New("a token of Slurm's needs TLS")
	} else if !bySlurm && !byMunge {
		return 0, errors.New("the request has no credential from MUNGE or Slurm")
	}
	leave, err := s.checks.Enter(r.Context(), limit.Everyone)
	if err != nil {
		return 0, err
	}
	defer leave()
	if bySlurm {
		return checkBySlurm(r.Context(), s.settings.Cluster, token, purpose(r))
	}
	output, err := runMunge(r.Context(), credential, "unmunge", "--numeric", "--keys=UID")
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`^UID: +(\d+)\n\n(.*)$`).FindStringSubmatch(output)
	if match == nil || match[2] != purpose(r) {
		return 0, errors.New("the MUNGE credential was made for something else")
	}
	uid, err := strconv.ParseUint(match[1], 10, 32)
	return uint32(uid), err
}

// purpose is signed into a credential, so that one made for Slurm or another request is of no use here.
// It does not cover a body, so no route reads one.
func purpose(r *http.Request) string {
	method := strings.TrimPrefix(r.Method+" ", "GET ")
	return strings.TrimSuffix("commprof "+method+r.URL.Path+"?"+r.URL.RawQuery, "?")
}

// sign uses what Slurm uses on this host.
func sign(request *http.Request, settings *config.Config) error {
	scheme, credential, err := sackScheme, "", errNoSack
	if settings.Server.TLS.On() {
		credential, err = signBySlurm(request.Context(), settings.Cluster, purpose(request))
	}
	if errors.Is(err, errNoSack) {
		scheme = mungeScheme
		credential, err = runMunge(request.Context(), purpose(request), "munge")
	}
	if errors.Is(err, exec.ErrNotFound) {
		return errNoProof
	} else if err != nil {
		return fmt.Errorf("cannot prove to the server who you are: %w", err)
	}
	request.Header.Set("Authorization", scheme+credential)
	return nil
}

// runMunge uses MUNGE's commands rather than its library, which keeps commprof a static program.
func runMunge(ctx context.Context, input, name string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, name, arguments...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaint
	output, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", name, err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(output)), nil
}
