package store

import "context"

// viewDefinitions gives the newest statement that makes each view.
func viewDefinitions() map[string]string {
	views := map[string]string{}
	for _, match := range inMigrations(`CREATE OR REPLACE VIEW (\w+)[^;]*`) {
		views[match[1]] = match[0]
	}
	return views
}

// CheckViews tries each view. One reads with the rights of the account that made it, and so stops working when that is dropped.
func (s *Store) CheckViews(ctx context.Context) error {
	for name := range viewDefinitions() {
		if err := s.exec(ctx, "SELECT 1 FROM "+name+" WHERE FALSE"); err != nil {
			return err
		}
	}
	return nil
}

// RenewViews makes them again, as this account.
func (s *Store) RenewViews(ctx context.Context) error {
	for _, definition := range viewDefinitions() {
		if err := s.exec(ctx, definition); err != nil {
			return err
		}
	}
	return nil
}
