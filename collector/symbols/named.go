package symbols

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"syscall"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"commprof/profile"
)

// named remembers names from one job to the next, as an array's tasks have the same sites. Users share none, because each can
// take their own helper over.
type named struct{ names *lru.Cache[siteKey, name] }

// siteKey has a fixed size, whatever a job calls its files.
type siteKey [sha256.Size]byte

func newNamed() *named {
	names, _ := lru.New[siteKey, name](mostCached) // it refuses only a size below 1
	return &named{names}
}

func keyOf(user *syscall.Credential, site profile.Site) siteKey {
	uid := int64(-1)
	if user != nil {
		uid = int64(user.Uid)
	}
	hour := time.Now().Unix() / 3600 // debugging information may be installed meanwhile
	return sha256.Sum256(fmt.Appendf(nil, "%d %d %d %q %q", hour, uid, site.Offset, site.BuildID, site.Module))
}

// recall adds the names that it has to found, and returns the other sites.
func (n *named) recall(user *syscall.Credential, sites []profile.Site, found names) (unknown []profile.Site) {
	if n == nil {
		return sites
	}
	for _, site := range sites {
		if known, isKnown := n.names.Get(keyOf(user, site)); isKnown {
			found[site] = known
		} else {
			unknown = append(unknown, site)
		}
	}
	return unknown
}

// remember leaves out a file that could not be read, which each job must be told of. It also leaves out one that has at most a
// fingerprint to tell it by, since a rebuild that only moves lines can keep that.
func (n *named) remember(user *syscall.Credential, sites []profile.Site, got answer) {
	if n == nil || len(got.Gaps) >= gapLimit {
		return
	}
	for i, site := range sites {
		isUnread := func(gap profile.Gap) bool { return gap.Name == site.Module }
		if len(site.BuildID) > fingerprintDigits && len(site.Module) < nameLimit && !slices.ContainsFunc(got.Gaps, isUnread) {
			n.names.Add(keyOf(user, site), got.Names[i])
		}
	}
}
