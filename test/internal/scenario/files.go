package scenario

import (
	"os"
	"path/filepath"
	"testing"
)

// WriteFile writes a file in a directory of its own, and returns the path.
func WriteFile(tb testing.TB, name, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// ReplaceFile replaces a file by a rename, so that reseek never reads half of it.
func (s *Scenario) ReplaceFile(path, text string) {
	s.tb.Helper()
	s.Must(os.WriteFile(path+".new", []byte(text), 0o600))
	s.Must(os.Rename(path+".new", path))
}
