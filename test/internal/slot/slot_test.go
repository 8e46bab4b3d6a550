package slot

import (
	"errors"
	"path/filepath"
	"syscall"
	"testing"
)

func TestASlotIsLockedAgainstOtherProcessesUntilItsTestEnds(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("RESEEK_TEST_SLOTS", dir)
	tryLock := func(name string) error {
		file, err := lock(filepath.Join(dir, name), syscall.LOCK_EX|syscall.LOCK_NB)
		if err != nil {
			return err
		}
		return file.Close()
	}
	slots := []string{"scenario-0", "scenario-1"}

	t.Run("two pools of one name", func(t *testing.T) {
		NewPool("scenario", 2).Take(t)
		NewPool("scenario", 2).Take(t)
		for _, name := range slots {
			if err := tryLock(name); !errors.Is(err, syscall.EWOULDBLOCK) {
				t.Errorf("locking the taken %s gave %v", name, err)
			}
		}
	})
	for _, name := range slots {
		if err := tryLock(name); err != nil {
			t.Errorf("locking the free %s gave %v", name, err)
		}
	}
}
