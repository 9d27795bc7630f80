package setup

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"os"
	"slices"

	"commprof/internal/addresses"
	"commprof/internal/trust"
)

const serverPort = "6830"

// narrowPort gives the server's port one address. A site that has never been set up gets a port.
func (s *site) narrowPort(ctx context.Context, isNew bool) (choices []choice) {
	server := s.settings.Server
	if isNew && server.Listen == "" {
		server.Listen = ":" + serverPort
	}
	if server.Listen == "" || addresses.HostOf(server.Listen) != "" {
		return nil
	}
	_, port, _ := net.SplitHostPort(server.Listen)
	name := cmp.Or(addresses.HostOf(server.Address), s.host)
	named := slices.DeleteFunc(addresses.Of(ctx, name), func(a netip.Addr) bool { return !a.IsGlobalUnicast() || !addresses.IsOwn(a) })
	inward := addresses.Towards(s.nodeAddresses...)
	candidates := slices.Concat(inward, named)
	if server.Address != "" { // other hosts already come by it
		candidates = slices.Concat(named, inward)
	}
	own := append(candidates, netip.MustParseAddr("127.0.0.1"))[0]
	choices = []choice{{"server.listen", net.JoinHostPort(own.String(), port)}}
	switch {
	case slices.Contains(named, own) && server.Address == "":
		choices = append(choices, choice{"server.address", net.JoinHostPort(name, port)})
	case !slices.Contains(named, own) && (server.Address == "" || !server.TLS.On()): // a site's certificate is for the name
		choices = append(choices, choice{"server.address", net.JoinHostPort(own.String(), port)})
	}
	return choices
}

// protectPort gives the port a certificate, unless the site has its own.
func (s *site) protectPort() error {
	certificateFile, keyFile := s.beside("server.pem"), s.beside("server.key")
	if s.settings.Server.Listen != "" && !s.settings.Server.TLS.On() {
		if err := s.choose(
			choice{"server.tls_ca_file", certificateFile}, choice{"server.tls_cert_file", certificateFile},
			choice{"server.tls_key_file", keyFile}); err != nil {
			return err
		}
	}
	server := s.settings.Server
	if _, err := os.Stat(keyFile); err == nil || server.TLS.KeyFile != keyFile || server.TLS.CAFile != certificateFile {
		return nil
	}
	certificate, key, err := trust.Issue("commprof server",
		slices.Compact([]string{cmp.Or(addresses.HostOf(server.Address), s.host), addresses.HostOf(server.Listen)})...)
	s.write("a new certificate", certificateFile, certificate, 0o644)
	s.write("its key", keyFile, key, 0o600)
	return err
}
