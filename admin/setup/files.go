package setup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"commprof/internal/config"
	"commprof/internal/passwd"
	"commprof/internal/userfile"
	"commprof/store"
)

// password is an account's, from its file or newly made.
type password struct {
	config.Account
	text  string
	isNew bool
}

func passwordOf(account config.Account) (password, error) {
	text, err := account.Password()
	if errors.Is(err, fs.ErrNotExist) {
		return password{account, store.NewPassword(), true}, nil
	} else if errors.Is(err, fs.ErrPermission) {
		return password{}, fmt.Errorf("run setup as root: %w", err)
	}
	return password{account, text, false}, err
}

func (s *site) write(what, path, text string, mode fs.FileMode) {
	s.changes = append(s.changes, change{"write " + what + " to " + path, func(context.Context) error {
		return replaceFile(path, text, mode)
	}})
}

// fileChanges ends with the configuration, so that it never names a file that is not there.
func (s *site) fileChanges(ctx context.Context) []change {
	for _, p := range []password{s.server, s.collector} {
		if p.isNew {
			s.write("a new password", p.PasswordFile, p.text+"\n", 0o600)
		}
	}
	secrets := []string{s.server.PasswordFile, s.settings.Database.PrivateKeyFile}
	if key := s.settings.Server.TLS.KeyFile; key == s.beside("server.key") {
		secrets = append(secrets, key)
	}
	uid, hasAccount := passwd.UID(ctx, s.ServerAccount)
	for _, file := range secrets {
		// A file that is someone's but root's was given to them on purpose.
		if hasAccount && uid != 0 && os.Geteuid() == 0 && file != "" && (!exists(file) || isRootsAlone(file)) {
			s.changes = append(s.changes, change{"give " + file + " to the account " + s.ServerAccount, func(context.Context) error {
				return os.Chown(file, int(uid), -1)
			}})
		}
	}
	if s.text != s.oldText {
		s.changes = append(s.changes, change{"write " + s.Path, func(context.Context) error {
			if s.oldText != "" {
				if err := userfile.Keep(s.Path, userfile.Bytes([]byte(s.oldText))); err != nil {
					return err
				}
			}
			return replaceFile(s.Path, s.text, 0o644)
		}})
	}
	return s.changes
}

func isRootsAlone(path string) bool {
	var status syscall.Stat_t
	return syscall.Stat(path, &status) == nil && status.Uid == 0 && (status.Gid == 0 || status.Mode&0o040 == 0)
}

// replaceFile is all or nothing, since a plugin may read the file at any moment. A new file gets the mode, whatever the umask.
func replaceFile(path, text string, mode fs.FileMode) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	folder := filepath.Dir(path)
	if _, err := os.Stat(folder); err != nil {
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.Chmod(folder, 0o755)); err != nil {
			return err
		}
	}
	file, err := renameio.NewPendingFile(path,
		renameio.WithTempDir(folder), renameio.WithStaticPermissions(mode), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	_, err = file.WriteString(text)
	if old := new(syscall.Stat_t); err == nil && syscall.Stat(path, old) == nil {
		err = file.Chown(int(old.Uid), int(old.Gid))
	}
	if err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
