package store

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Login is an account at one pattern of hosts.
type Login struct {
	User, Host  string
	NeedsTLS    bool
	Connections int // its cap, or 0 for none or for one that is not known
}

func (l Login) String() string      { return quoted(l.User) + "@" + quoted(l.Host) }
func (l Login) is(other Login) bool { return l.User == other.User && l.Host == other.Host }
func (l Login) isLocal() bool       { return l.Host == "localhost" || net.ParseIP(l.Host).IsLoopback() }

// IsOpen reports whether it works from every host.
func (l Login) IsOpen() bool { return l.Host == "%" }

// IsExposed reports whether it works from every host, or from another host in plain text.
func (l Login) IsExposed() bool { return l.IsOpen() || !l.NeedsTLS && !l.isLocal() }

// HostPattern writes a network as both MariaDB and MySQL read it. Only MySQL knows "/24", and neither has masks for IPv6.
// There the pattern is the text that the network's addresses start with, so its length is rounded down to whole groups.
func HostPattern(network netip.Prefix) string {
	first := network.Masked().Addr()
	switch {
	case network.IsSingleIP():
		return first.String()
	case first.Is4():
		return fmt.Sprint(first, "/", net.IP(net.CIDRMask(network.Bits(), 32)))
	}
	start, _, shortened := strings.Cut(network.Addr().String(), "::")
	groups := strings.Split(start, ":")
	if whole := network.Bits() / 16; !shortened || len(groups) >= whole {
		return strings.Join(groups[:whole], ":") + ":%"
	}
	return start + "::%"
}

// Logins lists every account, for which the store must be open as an administrator.
func (s *Store) Logins(ctx context.Context) ([]Login, error) {
	return query(ctx, s, func(l *Login) []any { return []any{&l.User, &l.Host, &l.NeedsTLS, &l.Connections} },
		"SELECT user, host, ssl_type <> '', max_user_connections FROM mysql.user ORDER BY 1, 2")
}

// OwnLogin is the account that the database took this connection for.
func (s *Store) OwnLogin(ctx context.Context) (Login, error) {
	name, err := scalar[string](ctx, s, "SELECT CURRENT_USER()")
	if err != nil {
		return Login{}, err
	}
	definition, err := scalar[string](ctx, s, "SHOW CREATE USER CURRENT_USER()")
	user, host, _ := strings.Cut(name, "@")
	words := strings.Fields(definition)
	needsTLS := slices.Contains(words, "REQUIRE") && !strings.Contains(definition, " REQUIRE NONE")
	return Login{User: user, Host: host, NeedsTLS: needsTLS}, err
}

// RecentReports gives the heartbeats of the last hour, of all clusters, since they share the nodes' account.
func (s *Store) RecentReports(ctx context.Context) ([]Heartbeat, error) {
	beats, err := queryBoth(ctx, s, func(h *Heartbeat) []any { return []any{&h.Host, &h.Age, &h.Report} },
		"SELECT host, "+heartbeatAge+" * 1000000000, report FROM %s WHERE received > UNIX_TIMESTAMP() - 3600", "commprof_heartbeat")
	return latestOf(beats), err
}

// IsWrongPassword reports whether the database refused the login itself.
func IsWrongPassword(err error) bool {
	const accessDenied = 1045
	return isServerError(err, accessDenied)
}
