package api

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const mungeScheme = "Munge "

type peerKey struct{}

// withPeer notes the user at the other end of a Unix socket, as the kernel gives it.
func withPeer(ctx context.Context, connection net.Conn) context.Context {
	local, ok := connection.(*net.UnixConn)
	if !ok {
		return ctx
	}
	raw, err := local.SyscallConn()
	if err != nil {
		return ctx
	}
	_ = raw.Control(func(fd uintptr) {
		if peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			ctx = context.WithValue(ctx, peerKey{}, peer.Uid)
		}
	})
	return ctx
}

// identify returns the caller's uid.
func identify(r *http.Request) (uint32, error) {
	if uid, ok := r.Context().Value(peerKey{}).(uint32); ok {
		return uid, nil
	}
	credential, ok := strings.CutPrefix(r.Header.Get("Authorization"), mungeScheme)
	if !ok {
		return 0, errors.New("the request has no MUNGE credential")
	}
	output, err := runMunge(r.Context(), credential, "unmunge", "--numeric", "--keys=UID")
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`^UID: +(\d+)\n\n(.*)$`).FindStringSubmatch(output)
	if match == nil || match[2] != purpose(r.URL.Path) {
		return 0, errors.New("the MUNGE credential was made for something else")
	}
	uid, err := strconv.ParseUint(match[1], 10, 32)
	return uint32(uid), err
}

// purpose is signed into a credential, so that one made for Slurm or another request is of no use here.
func purpose(path string) string { return "commprof " + path }

func sign(request *http.Request) error {
	credential, err := runMunge(request.Context(), purpose(request.URL.Path), "munge")
	if err != nil {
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
