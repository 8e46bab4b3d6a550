package kafka

import (
	"os"
	"path/filepath"
)

// Backup stops the broker, copies its data into an empty directory, and starts it again.
func (b *Broker) Backup(dir string) error {
	if err := b.Stop(); err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(b.dir, "data"))); err != nil {
		return err
	}
	return b.Start()
}

// Restore crashes the broker, and starts it on what Backup copied.
func (b *Broker) Restore(dir string) error {
	b.Kill()
	data := filepath.Join(b.dir, "data")
	if err := os.RemoveAll(data); err != nil {
		return err
	}
	if err := os.CopyFS(data, os.DirFS(dir)); err != nil {
		return err
	}
	return b.Start()
}
