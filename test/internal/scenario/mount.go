package scenario

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Mount lays the scenario's settings out as Kubernetes does a ConfigMap, with a file for each connector, and returns the
// folder, which is the same at every call. The instance's own settings are the defaults. extra adds files, or with "" removes them.
func (in *Instance) Mount(extra map[string]string) string {
	in.s.tb.Helper()
	if in.folder == "" {
		in.folder = in.s.tb.TempDir()
	}
	shared := Settings{}
	shared.include("", in.s.Global)
	shared.include("defaults.", in.Settings)
	files := map[string]string{"00-shared.yaml": string(shared.yaml())}
	for _, c := range in.s.connectors {
		own := Settings{}
		own.include("connectors."+c.Name+".", c.Settings)
		files[c.File()] = string(own.yaml())
	}
	for name, content := range extra {
		files[name] = content
		if content == "" {
			delete(files, name)
		}
	}

	version, err := os.MkdirTemp(in.folder, "..version")
	in.s.Must(err)
	for name, content := range files {
		in.s.Must(os.WriteFile(filepath.Join(version, name), []byte(content), 0o600))
	}
	in.s.Must(os.Symlink(filepath.Base(version), filepath.Join(in.folder, "..data_tmp")))
	in.s.Must(os.Rename(filepath.Join(in.folder, "..data_tmp"), filepath.Join(in.folder, "..data")))
	in.linkFiles(files)
	return in.folder
}

func (in *Instance) linkFiles(files map[string]string) {
	for name := range files {
		if err := os.Symlink(filepath.Join("..data", name), filepath.Join(in.folder, name)); !os.IsExist(err) {
			in.s.Must(err)
		}
	}
	entries, err := os.ReadDir(in.folder)
	in.s.Must(err)
	for _, e := range entries {
		if files[e.Name()] == "" && !strings.HasPrefix(e.Name(), "..") {
			in.s.Must(os.Remove(filepath.Join(in.folder, e.Name())))
		}
	}
}

// File returns the name of the connector's file in [Instance.Mount].
func (c *Connector) File() string { return c.Name + ".yaml" }

// Reload sends SIGHUP, and returns the line in which the instance says what came of it.
func (in *Instance) Reload() Line {
	in.s.tb.Helper()
	results := func() Log { return in.Log().With("by", "SIGHUP") }
	before := len(results())
	in.process.Signal(syscall.SIGHUP)
	in.s.Await(in.Name+" to reload", func() bool { return len(results()) > before })
	return results()[before]
}
