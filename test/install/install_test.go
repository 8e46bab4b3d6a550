package install

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"reseek/test/internal/scenario"
)

const onlyHost = "PLATFORMS=" + runtime.GOOS + "/" + runtime.GOARCH

func TestInstall(t *testing.T) {
	if os.Getenv("RESEEK_TEST_INSTALL") == "" {
		t.Skip("builds the packages; run make test-install")
	}
	origin := publish(t)
	dist := makeDist(t, origin.clone(t))

	t.Run("the same bytes twice", func(t *testing.T) {
		first, second := read(t, dist, "SHA256SUMS"), read(t, makeDist(t, origin.clone(t)), "SHA256SUMS")
		if first != second {
			t.Errorf("two clones gave:\n%s\n%s", first, second)
		}
	})
	t.Run("no package without a commit", func(t *testing.T) {
		source := origin.clone(t)
		check(t, os.RemoveAll(filepath.Join(source, ".git")))
		out, err := tool(source, "make", "dist", onlyHost).CombinedOutput()
		if err == nil || !strings.Contains(string(out), "build from a clone") {
			t.Errorf("%v\n%s", err, out)
		}
	})
	t.Run("archive", func(t *testing.T) { fromArchive(t, origin, verified(t, dist, "*.tar.gz")) })
	t.Run("deb", func(t *testing.T) {
		onlyLinux(t)
		fromDeb(t, origin, verified(t, dist, "*.deb"))
	})
	t.Run("clone", func(t *testing.T) { fromClone(t, origin) })
	t.Run("Dockerfile", func(t *testing.T) {
		onlyLinux(t)
		fromDockerfile(t, origin)
	})
}

func fromArchive(t *testing.T, origin repository, archive string) {
	s := scenario.New(t)
	dir := t.TempDir()
	run(t, tool(dir, "tar", "-xzf", archive))
	dir = filepath.Join(dir, strings.TrimSuffix(filepath.Base(archive), ".tar.gz"))
	for name, want := range map[string]string{
		"README.md": "# reseek", "LICENSE": "Apache License", "THIRD-PARTY-NOTICES": "Mozilla Public License",
		"completions/reseek.bash": "bash completion", "completions/_reseek": "#compdef reseek", "completions/reseek.fish": "fish completion",
	} {
		contains(t, name, read(t, dir, name), want)
	}
	binary := filepath.Join(dir, "reseek")
	origin.isNamedBy(t, binary)
	isStatic(t, binary)
	deliver(s, func(config string) *exec.Cmd { return installed(binary, "run", "-c", config) }, nil)
}

func fromClone(t *testing.T, origin repository) {
	s := scenario.New(t)
	source := origin.clone(t)
	binary := filepath.Join(t.TempDir(), "reseek")
	run(t, tool(source, "go", "build", "./cmd/reseek"))
	origin.isNamedBy(t, filepath.Join(source, "reseek"))
	run(t, tool(source, "make", "build"))
	check(t, os.Rename(filepath.Join(source, "reseek"), binary))
	check(t, os.RemoveAll(source))
	origin.isNamedBy(t, binary)
	deliver(s, func(config string) *exec.Cmd { return installed(binary, "run", "-c", config) }, nil)
}

// repository is a bare one whose only commit is the working tree, unfinished changes included.
type repository struct{ dir, commit string }

func publish(t *testing.T) repository {
	dir := t.TempDir()
	run(t, tool(dir, "git", "init", "--bare"))
	git := func(args ...string) string {
		return run(t, tool(checkout, "git", append([]string{
			"--git-dir", dir, "--work-tree", ".", "-c", "user.name=test", "-c", "user.email=test@example.com",
		}, args...)...))
	}
	git("add", "--all")
	git("commit", "--quiet", "--message", "Release")
	return repository{dir, git("rev-parse", "HEAD")}
}

func (r repository) clone(t *testing.T) string {
	dir := t.TempDir()
	run(t, tool(dir, "git", "clone", "file://"+r.dir, "."))
	return dir
}

func (r repository) isNamedBy(t *testing.T, binary string) {
	t.Helper()
	version := run(t, installed(binary, "version"))
	if !strings.HasSuffix(version, " commit "+r.commit) || strings.Contains(version, "dirty") {
		t.Errorf("the version is %q, want a clean build of %s", version, r.commit)
	}
}

func makeDist(t *testing.T, source string) string {
	run(t, tool(source, "make", "dist", onlyHost))
	if changes := run(t, tool(source, "git", "status", "--porcelain")); changes != "" {
		t.Errorf("make dist left changes:\n%s", changes)
	}
	return filepath.Join(source, "dist")
}

// verified returns the one package that matches pattern, having checked its sum.
func verified(t *testing.T, dist, pattern string) string {
	paths, err := filepath.Glob(filepath.Join(dist, pattern))
	if err != nil || len(paths) != 1 {
		t.Fatalf("want one %s, got %q, %v", pattern, paths, err)
	}
	line := fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, paths[0]))), filepath.Base(paths[0]))
	contains(t, "SHA256SUMS", read(t, dist, "SHA256SUMS"), line)
	return paths[0]
}

func isStatic(t *testing.T, binary string) {
	if runtime.GOOS != "linux" {
		return // On macOS every program links the system's library.
	}
	file, err := elf.Open(binary)
	check(t, err)
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Error(binary, "needs a dynamic linker")
	}
}

func onlyLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
}
