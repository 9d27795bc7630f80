// Package passwd looks users up. It runs id and getent, because a static program's own
// look-up reads only /etc, and a centre's users are in LDAP.
package passwd

import (
	"context"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// output is empty if the command fails.
func output(ctx context.Context, name string, arguments ...string) string {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	text, _ := exec.CommandContext(ctx, name, arguments...).Output()
	return string(text)
}

// Name gives the number itself for an id that has no name.
func Name(ctx context.Context, uid uint32) string {
	id := strconv.FormatUint(uint64(uid), 10)
	if name, _, found := strings.Cut(output(ctx, "getent", "passwd", id), ":"); found {
		return name
	}
	return id
}

// UID takes a name or a number.
func UID(ctx context.Context, user string) (uid uint32, found bool) {
	if entry := strings.Split(output(ctx, "getent", "passwd", "--", user), ":"); len(entry) > 2 {
		user = entry[2]
	}
	number, err := strconv.ParseUint(user, 10, 32)
	return uint32(number), err == nil
}

// InAnyGroup takes groups by name or number.
func InAnyGroup(ctx context.Context, user string, groups []string) bool {
	if len(groups) == 0 {
		return false
	}
	own := strings.Fields(output(ctx, "id", "-G", "--", user))
	return slices.ContainsFunc(groups, func(group string) bool {
		entry := strings.Split(output(ctx, "getent", "group", "--", group), ":")
		return len(entry) > 2 && slices.Contains(own, entry[2]) || slices.Contains(own, group)
	})
}
