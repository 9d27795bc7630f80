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

	"commprof/server/limit"
)

const mungeScheme = "Munge "

// identify returns the caller's uid.
func (s *Server) identify(r *http.Request) (uint32, error) {
	if uid, known := peerOf(r); known {
		return uid, nil
	}
	if credential, ok := strings.CutPrefix(r.Header.Get("Authorization"), relayScheme); ok {
		return vouchedFor(credential, s.relaySecret)
	}
	credential, ok := strings.CutPrefix(r.Header.Get("Authorization"), mungeScheme)
	if !ok {
		return 0, errors.New("the request has no MUNGE credential")
	}
	leave, err := s.unmunge.Enter(r.Context(), limit.Everyone)
	if err != nil {
		return 0, err
	}
	defer leave()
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

func sign(request *http.Request) error {
	credential, err := runMunge(request.Context(), purpose(request), "munge")
	if errors.Is(err, exec.ErrNotFound) {
		return errors.New("cannot prove to the server who you are: this host has no munge command, and `commprof relay` does not run on it")
	} else if err != nil {
		return fmt.Errorf("cannot prove to the server who you are: %w", err)
	}
	request.Header.Set("Authorization", mungeScheme+credential)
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
