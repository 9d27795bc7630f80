// Package passwd looks users up. It runs id and getent, because a static program's own
// look-up reads only /etc, and a centre's users are in LDAP.
package passwd

import (
	"cmp"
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
	return cmp.Or(Names(ctx, []uint32{uid})[uid], strconv.FormatUint(uint64(uid), 10))
}

// Names gives those that it finds, by one look-up.
func Names(ctx context.Context, uids []uint32) map[uint32]string {
	names, arguments := map[uint32]string{}, []string{"passwd"}
	for _, uid := range uids {
		arguments = append(arguments, strconv.FormatUint(uint64(uid), 10))
	}
	if len(uids) == 0 {
		return names // getent would list everyone
	}
	for line := range strings.Lines(output(ctx, "getent", arguments...)) {
		if entry := strings.Split(line, ":"); len(entry) > 2 {
			if uid, err := strconv.ParseUint(entry[2], 10, 32); err == nil {
				names[uint32(uid)] = entry[0]
			}
		}
	}
	return names
}

// AreOne reports whether two spellings of a name are one user's, as they are in a directory that ignores case.
func AreOne(ctx context.Context, a, b string) bool {
	if a == b || !strings.EqualFold(a, b) {
		return a == b
	}
	first, hasFirst := UID(ctx, a)
	second, hasSecond := UID(ctx, b)
	return hasFirst && hasSecond && first == second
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
