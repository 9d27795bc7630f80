package withhold

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"sync"

	"commprof/internal/config"
)

// New returns a filter whose hashes depend on a secret, which is asked for when it is first needed. With an empty one they depend
// on chance, and so can be held only against the same filter's. The settings may be nil.
func New(secret func() []byte, settings *config.Config) Filter {
	f := Filter{key: sync.OnceValue(func() []byte {
		if key := secret(); len(key) > 0 {
			return key
		}
		return []byte(rand.Text())
	})}
	if settings != nil {
		for _, entries := range [][]string{settings.MPIT.Environment, settings.MPIT.Control} {
			for _, entry := range entries {
				name, _, _ := strings.Cut(entry, " ")
				f.siteNames = append(f.siteNames, name)
			}
		}
	}
	return f
}

// OfDaemon takes the secret from a database account's password, which all the nodes share and no user can read. Users see hashes
// of values that they know, so the password is stretched, against trying many.
func OfDaemon(account config.Account, settings *config.Config) Filter {
	const rounds = 100_000
	return New(func() (key []byte) {
		if password, _ := account.Password(); password != "" {
			key, _ = pbkdf2.Key(sha256.New, password, []byte("commprof withholds values"), rounds, sha256.Size)
		}
		return key
	}, settings)
}

// For gives each user a key of their own. Otherwise one could test guesses at another's values, by running jobs with them.
func (f Filter) For(uid uint32) Filter {
	site := f
	if f.key != nil {
		f.key = func() []byte { return site.sum("user", fmt.Sprint(uid)) }
	}
	return f
}

func (f Filter) sum(purpose, text string) []byte {
	mac := hmac.New(sha256.New, f.key())
	mac.Write([]byte(purpose + "\x00" + text))
	return mac.Sum(nil)
}

// hash is empty without a key.
func (f Filter) hash(purpose, text string, bytes int) string {
	if f.key == nil {
		return ""
	}
	return hex.EncodeToString(f.sum(purpose, text)[:bytes])
}
