package main

import (
	"debug/buildinfo"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// release is what the packages of every platform share.
type release struct {
	version         string    // as the Go tool derived it: a tag, or a pseudo-version
	date            time.Time // of the commit, and so of every packaged file
	readme, license []byte
	completions     map[string][]byte // by shell
}

// contents is what differs between platforms.
type contents struct{ binary, notices []byte }

// newRelease learns the version and the completion scripts from a binary for the host, the only platform that can run here.
func newRelease() (*release, error) {
	// A git archive has neither a version nor a date.
	r := &release{version: "v0.0.0", date: time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), completions: map[string][]byte{}}
	var err error
	r.readme, err = os.ReadFile("README.md")
	if err != nil {
		return nil, err
	}
	r.license, err = os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	return r, withBinary(host, r.learnFrom)
}

func (r *release) learnFrom(binary string) error {
	printed, err := output(exec.Command(binary, "version"))
	if err != nil {
		return err
	}
	if strings.Contains(string(printed), "commit unknown") {
		return errors.New("the packages would not name their commit; build from a clone, with git installed, or from a git archive")
	}
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		return err
	}
	if strings.HasPrefix(info.Main.Version, "v") {
		r.version = info.Main.Version
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			r.date, err = time.Parse(time.RFC3339, setting.Value)
			if err != nil {
				return err
			}
		}
	}
	for _, shell := range []string{"bash", "zsh", "fish"} {
		r.completions[shell], err = output(exec.Command(binary, "completion", shell))
		if err != nil {
			return err
		}
	}
	return nil
}

func contentsFor(p platform) (c contents, err error) {
	c.notices, err = notices([]platform{p})
	if err != nil {
		return c, err
	}
	err = withBinary(p, func(path string) (err error) {
		c.binary, err = os.ReadFile(path)
		return err
	})
	return c, err
}

// withBinary builds a static reseek that lasts until use returns.
func withBinary(p platform, use func(path string) error) error {
	dir, err := os.MkdirTemp("", "reseek-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "reseek")
	if _, err := p.goTool("build", "-trimpath", "-ldflags=-s -w", "-o", path, product); err != nil {
		return err
	}
	return use(path)
}
