// Package slot limits how many tests do something at once, across all the packages of one run.
//
// Go runs each package's tests in a process of its own, and -parallel limits only that process.
// The processes therefore share their slots as locked files, in the directory that RESEEK_TEST_SLOTS
// names. Without that variable, a process has its slots to itself.
package slot

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Pool is a number of slots. Pools with the same name share them.
type Pool struct {
	name   string
	size   int
	local  chan struct{} // one element for each slot that this process holds or waits for
	asking sync.Mutex    // lets one test of this process at a time stand in the queue
}

// NewPool returns a pool of size slots.
func NewPool(name string, size int) *Pool {
	return &Pool{name: name, size: size, local: make(chan struct{}, size)}
}

// Take waits for a free slot, and holds it until release is called or the test ends.
func (p *Pool) Take(tb testing.TB) (release func()) {
	tb.Helper()
	p.local <- struct{}{}
	var file *os.File
	release = sync.OnceFunc(func() {
		if file != nil {
			file.Close()
		}
		<-p.local
	})
	tb.Cleanup(release)

	dir := os.Getenv("RESEEK_TEST_SLOTS")
	if dir == "" {
		return release
	}
	file, err := p.lockFreeSlot(dir)
	if err != nil {
		tb.Fatalf("take a slot for a %s: %v", p.name, err)
	}
	return release
}

// lockFreeSlot returns a locked file. The system unlocks it when it is closed, or when the process dies.
func (p *Pool) lockFreeSlot(dir string) (*os.File, error) {
	p.asking.Lock()
	defer p.asking.Unlock()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// Only the process at the head of the queue polls the slots. The others sleep on this lock.
	queue, err := lock(filepath.Join(dir, p.name+"-queue"), syscall.LOCK_EX)
	if err != nil {
		return nil, err
	}
	defer queue.Close()
	for {
		for number := range p.size {
			file, err := lock(filepath.Join(dir, fmt.Sprint(p.name, "-", number)), syscall.LOCK_EX|syscall.LOCK_NB)
			if !errors.Is(err, syscall.EWOULDBLOCK) {
				return file, err
			}
		}
		time.Sleep(20 * time.Millisecond)
	}
}

func lock(path string, how int) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), how); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}
