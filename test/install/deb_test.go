package install

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reseek/config"
	"reseek/test/internal/scenario"
)

const unitPath = "usr/lib/systemd/system/reseek.service"

// fromDeb takes the package through its life in a root of its own: install, run, reinstall, remove and purge.
func fromDeb(t *testing.T, origin repository, deb string) {
	need(t, "dpkg")
	s := scenario.New(t)
	root := t.TempDir()
	write(t, filepath.Join(root, "var/lib/dpkg/status"), "")
	dpkg := func(args ...string) string {
		cmd := tool(root, "dpkg", append([]string{
			"--root", root, "--log", os.DevNull, "--force-not-root", "--force-script-chrootless", "--force-bad-path", "--path-include=*",
		}, args...)...)
		if os.Getuid() != 0 { // The package makes a user.
			need(t, "fakeroot")
			cmd = tool(root, "fakeroot", cmd.Args...)
		}
		return run(t, cmd)
	}
	dpkg("--install", deb)
	if changed := dpkg("--verify", "reseek"); changed != "" {
		t.Error("files differ from their sums:", changed)
	}
	for name, want := range map[string]string{
		"usr/share/bash-completion/completions/reseek":    "bash completion",
		"usr/share/zsh/vendor-completions/_reseek":        "#compdef reseek",
		"usr/share/fish/vendor_completions.d/reseek.fish": "fish completion",
		"usr/share/doc/reseek/THIRD-PARTY-NOTICES":        "Mozilla Public License",
	} {
		contains(t, name, read(t, root, name), want)
	}
	unit := read(t, root, unitPath)
	if _, err := exec.LookPath("systemd-sysusers"); err == nil {
		contains(t, "passwd", read(t, root, "etc/passwd"), find(t, unit, `^User=(.*)`)+":x:")
	}
	binary, settings := filepath.Join(root, "usr/bin/reseek"), filepath.Join(root, "etc/reseek/reseek.yaml")
	origin.isNamedBy(t, binary)

	inRoot := strings.NewReplacer("=/usr/", "="+root+"/usr/", " /etc/", " "+root+"/etc/").Replace(unit)
	service := func() *exec.Cmd {
		line := strings.Fields(find(t, inRoot, `^ExecStart=(.*)`))
		cmd := installed("/bin/sh", append([]string{"-c", `ulimit -c 0 && exec "$@"`, "sh"}, line...)...)
		cmd.Env = strings.Fields(find(t, unit, `^Environment=(.*)`))
		return cmd
	}
	final := find(t, unit, `^RestartPreventExitStatus=(.*)`)
	unedited := service()
	out, _ := unedited.CombinedOutput()
	if strconv.Itoa(unedited.ProcessState.ExitCode()) != final {
		t.Errorf("with the config as shipped, the service would be restarted after %s:\n%s", unedited.ProcessState, out)
	}

	deliver(s, func(config string) *exec.Cmd {
		write(t, settings, read(t, config))
		return service()
	}, nil)

	t.Run("a crash is restarted", func(t *testing.T) {
		cmd := service()
		log, err := cmd.StderrPipe()
		check(t, err)
		check(t, cmd.Start())
		_, err = log.Read(make([]byte, 1)) // Go is running.
		check(t, err)
		check(t, cmd.Process.Signal(syscall.SIGQUIT)) // This ends it as a panic does.
		_, _ = io.Copy(io.Discard, log)
		if err := cmd.Wait(); err == nil || strconv.Itoa(cmd.ProcessState.ExitCode()) == final {
			t.Error("systemd would not restart after", cmd.ProcessState)
		}
	})
	t.Run("systemd-analyze", func(t *testing.T) {
		need(t, "systemd-analyze")
		path := filepath.Join(t.TempDir(), "reseek.service")
		write(t, path, inRoot)
		// An unknown setting is only a warning.
		if out, err := tool(root, "systemd-analyze", "verify", path).CombinedOutput(); err != nil || strings.Contains(string(out), "reseek") {
			t.Errorf("%v\n%s", err, out)
		}
	})
	t.Run("lintian", func(t *testing.T) {
		need(t, "lintian")
		run(t, tool(root, "lintian", "--fail-on", "error", deb))
	})

	edited := read(t, settings)
	dpkg("--install", deb)
	dpkg("--remove", "reseek")
	if _, err := os.Stat(binary); err == nil || read(t, settings) != edited {
		t.Error("a reinstall and a removal must keep the edited config, and not the binary")
	}
	dpkg("--purge", "reseek")
	if _, err := os.Stat(settings); err == nil {
		t.Error("a purge left the config")
	}
}

func TestTheUnitWaitsForTheDrain(t *testing.T) {
	const sources = checkout + "/cmd/reseek/packaging/deb"
	path := filepath.Join(t.TempDir(), "reseek.yaml")
	_, example, _ := strings.Cut(read(t, sources, "reseek.yaml"), "\n\n")
	write(t, path, strings.ReplaceAll(example, "\n#", "\n"))
	cfg, err := config.Load(path, nil)
	check(t, err)
	grace, err := time.ParseDuration(find(t, read(t, sources, "reseek.service"), `^TimeoutStopSec=(.*)`))
	check(t, err)
	coversTheDrain(t, grace, cfg)
}
