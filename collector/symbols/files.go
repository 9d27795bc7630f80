package symbols

import (
	"context"
	"os"
	"time"
)

// Exist says which of some files the helper's user can see. None does if the answer takes too long, as on a dead file system.
func (h Helper) Exist(ctx context.Context, paths []string, patience time.Duration) map[string]bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var got answer
	if len(paths) > 0 && len(h.argv) > 0 {
		got, _ = h.ask(ctx, question{Paths: paths})
	}
	exist := map[string]bool{}
	for i, path := range paths {
		exist[path] = i < len(got.Exist) && got.Exist[i]
	}
	return exist
}

func lookFor(paths []string) (exist []bool) {
	for _, path := range paths {
		_, err := os.Lstat(path)
		exist = append(exist, err == nil)
	}
	return exist
}
