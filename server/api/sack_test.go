package api

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"commprof/internal/config"
	"commprof/internal/trust"
	"commprof/test/rig"
)

func token(cluster, payload, signature string) string {
	claims, _ := json.Marshal(sackToken{new(uint32(os.Getuid())), cluster, []byte(payload)})
	return "e30." + base64.RawURLEncoding.EncodeToString(claims) + "." + signature
}

// startSack stands in for sackd, which this Debian's Slurm is too old to have. test/e2e has the real one, on a newer Slurm.
func startSack(t *testing.T, cluster string) {
	path := filepath.Join(t.TempDir(), "s")
	t.Setenv("SLURM_SACK_SOCKET", path)
	t.Setenv("PATH", "") // no MUNGE
	listener, err := net.Listen("unix", path)
	rig.Check(t, err)
	context.AfterFunc(t.Context(), func() { _ = listener.Close() })
	background(t, func(context.Context) {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			var header struct {
				Version      uint16
				Length, Call uint32
			}
			_ = binary.Read(connection, binary.BigEndian, &header)
			body, _ := io.ReadAll(io.LimitReader(connection, int64(header.Length)-8))
			if header.Call == sackCreate {
				_, _ = connection.Write(appendCounted(nil, token(cluster, string(body[8:]), "good")+"\x00"))
			} else if strings.HasSuffix(string(body), ".good\x00") {
				_, _ = connection.Write(make([]byte, 4))
			}
			_ = connection.Close()
		}
	})
}

func TestSlurmVouchesWhereThereIsNoMunge(t *testing.T) {
	startSack(t, "ours")
	certificate, key, err := trust.Issue("test", "127.0.0.1")
	rig.Check(t, err)
	file := secretFile(t, certificate+key)
	settings, plain := settingsOnLoopback(t, config.TLS{CAFile: file, CertFile: file, KeyFile: file}), settingsOnLoopback(t, config.TLS{})
	startServer(t, settings)
	startServer(t, plain)
	login := *settings
	login.Server.Socket, login.Cluster = "", "ours"
	if uid, err := ask[int](t.Context(), &login, http.MethodGet, "", "/uid", nil); err != nil || *uid != os.Getuid() {
		t.Fatal(uid, err)
	}
	login.Cluster = "theirs"
	if _, err := ask[int](t.Context(), &login, http.MethodGet, "", "/uid", nil); !errors.Is(err, errNoProof) {
		t.Errorf("another cluster's server got a token: %v", err)
	}

	for _, c := range []struct {
		server      config.Server
		token, want string
	}{
		{settings.Server, token("ours", "commprof /uid", "good"), "200"},
		{settings.Server, token("ours", "commprof /uid", "bad"), "401 the server cannot tell who you are: the daemon"},
		{settings.Server, token("ours", "commprof /other", "good"), "made for something else"},
		{settings.Server, "nonsense", "made for something else"},
		{plain.Server, token("ours", "commprof /uid", "good"), "needs TLS"},
	} {
		transport, err := newTransport("tcp", c.server.Address, c.server.TLS)
		rig.Check(t, err)
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://commprof/uid", nil)
		request.Header.Set("Authorization", sackScheme+c.token)
		response, err := transport.RoundTrip(request)
		rig.Check(t, err)
		text, _ := io.ReadAll(response.Body)
		rig.Check(t, response.Body.Close())
		rig.CheckContains(t, fmt.Sprint(response.StatusCode, " ", string(text)), c.want)
	}
}
