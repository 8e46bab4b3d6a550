package install

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"reseek/test/internal/pki"
	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
)

// fromDockerfile runs the Dockerfile's commands with no container around them.
func fromDockerfile(t *testing.T, origin repository) {
	s := scenario.New(t)
	source := origin.clone(t)
	dockerfile := strings.ReplaceAll(read(t, source, "Dockerfile"), "\\\n", "")
	find(t, dockerfile, `^USER ([1-9]\d*):[1-9]\d*$`)
	if left := run(t, tool(source, "git", "ls-files", "--cached", "--ignored", "--exclude-from=.dockerignore")); left != "" {
		t.Error("the image's version would be dirty without", left)
	}
	build := func(source string, args ...string) (image string) {
		image = t.TempDir()
		_, steps, _ := strings.Cut(dockerfile, "\nCOPY . .\n")
		for line := range strings.Lines(steps) {
			if script, ok := strings.CutPrefix(line, "RUN "); ok {
				cmd := tool(source, "sh", "-c", strings.ReplaceAll(script, " /out/", " "+image+"/"))
				cmd.Env = append(append(cmd.Env, "TARGETARCH="+runtime.GOARCH, "COMMIT="), args...)
				run(t, cmd)
			}
		}
		origin.isNamedBy(t, filepath.Join(image, "reseek"))
		return image
	}
	image := build(source)
	check(t, os.RemoveAll(filepath.Join(source, ".git")))
	build(source, "COMMIT="+origin.commit)
	run(t, tool(source, "sh", "-c", `git --git-dir "$0" archive HEAD | tar -x`, origin.dir))
	build(source)

	isStatic(t, filepath.Join(image, "reseek"))
	contains(t, "the notices", read(t, image, "licenses/THIRD-PARTY-NOTICES"), "Mozilla Public License")
	instruction := func(pattern string) []string {
		var line []string
		check(t, json.Unmarshal([]byte(find(t, dockerfile, pattern)), &line)) // Any other form needs a shell.
		return line
	}
	entry, health := instruction(`^ENTRYPOINT (.*)`), instruction(`^HEALTHCHECK .* CMD (.*)`)

	admin, err := port.Reserve()
	check(t, err)
	defer admin.Release()
	s.Global["admin.listen"] = admin.Addr
	pair := pki.NewAuthority("ours").Issue("reseek.example.com")
	var config string
	deliver(s, func(path string) *exec.Cmd {
		config = path
		cmd := installed(image+entry[0], append(instruction(`^CMD (.*)`), "-c", filepath.Base(path))...)
		cmd.Dir, cmd.Env = filepath.Dir(path), []string{"RESEEK_ADMIN__TLS__CERT=" + pair.Cert, "RESEEK_ADMIN__TLS__KEY=" + pair.Key}
		return cmd
	}, func(pid int) {
		args := strings.Fields(strings.Replace(strings.Join(health[1:], " "), "--pid 1", "--pid "+strconv.Itoa(pid), 1))
		contains(t, "the health check", run(t, installed(image+health[0], args...)), "ok")
		contains(t, "the check of readiness", run(t, installed(image+health[0], append(args, "--ready")...)), "ok")
	})
	out, err := installed(image+health[0], "health", "-c", config).CombinedOutput()
	if err == nil {
		t.Error("a stopped instance is healthy")
	}
	contains(t, "the health check", string(out), "no answer from")
}
