package setup

import (
	"fmt"
	"path/filepath"

	"commprof/internal/config"
	"commprof/internal/seal"
)

// provideKey gives the nodes a key to seal their data to. It never replaces one, as parts that are sealed to it may be waiting.
func (s *site) provideKey() error {
	have, defaultFile := s.settings.Database, config.Defaults().Database.PrivateKeyFile
	if have.PublicKey != "" {
		if err := have.Keys().Check(have.PublicKey); err != nil {
			return fmt.Errorf("%w\nRestore that file, and run setup as root on the server's host. "+
				"If the key is lost for good, take database.public_key out of %s, and setup makes another", err, s.Path)
		}
		return nil
	}
	if file := s.beside(filepath.Base(defaultFile)); have.PrivateKeyFile == defaultFile && file != defaultFile {
		if err := s.choose(choice{"database.private_key_file", file}); err != nil {
			return err
		}
	}
	file, keys := s.settings.Database.PrivateKeyFile, s.settings.Database.Keys()
	if !exists(file) {
		text := seal.NewKey() + "\n"
		keys = seal.Parse(file, text, nil)
		s.write("a new private key", file, text, 0o600)
	} else if keys.Newest == "" {
		return fmt.Errorf("%s holds no private key, or is not for its owner alone. Mend it, or move it away", file)
	}
	return s.choose(choice{"database.public_key", keys.Newest})
}
