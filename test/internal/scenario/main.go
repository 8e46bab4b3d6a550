package scenario

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"reseek/test/internal/slot"
)

// What the scenarios of a package share. Each part is made when the first scenario needs it.
var (
	binaryDir string
	binary    = sync.OnceValues(findOrBuildBinary)
	slots     = sync.OnceValue(newSlots)
)

// Main runs a package's scenarios and cleans up after them. Call it from TestMain.
func Main(m *testing.M) {
	m.Run()
	if sharedCluster != nil {
		sharedCluster.Close()
	}
	os.RemoveAll(binaryDir)
}

// Parallel is t.Parallel, except that -parallel limits the scenarios of all packages together.
// [New] calls it. A test calls it itself only if its scenarios are [Alone].
func Parallel(t *testing.T) {
	t.Helper()
	t.Parallel()
	slots().Take(t)
}

func newSlots() *slot.Pool {
	return slot.NewPool("scenario", flag.Lookup("test.parallel").Value.(flag.Getter).Get().(int))
}

// Binary returns the path of the reseek that the scenarios run.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := binary()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// RaceDetector reports whether the test, and so the binary that it runs, has the race detector.
func RaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// findOrBuildBinary builds reseek, unless make has built it once for all packages.
func findOrBuildBinary() (path string, err error) {
	if built := os.Getenv("RESEEK_TEST_BINARY"); built != "" {
		return built, nil
	}
	binaryDir, err = os.MkdirTemp("", "reseek-binary-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "reseek")
	// Leaving out what only a debugger reads shortens the link.
	args := []string{"build", "-buildvcs=false", "-ldflags=-w", "-o", path}
	if RaceDetector() {
		args = append(args, "-race")
	}
	if output, err := exec.Command("go", append(args, "reseek/cmd/reseek")...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build reseek: %w\n%s", err, output)
	}
	return path, nil
}
