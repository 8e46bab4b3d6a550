package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/licensecheck"
)

var (
	permissive = []string{"Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "MIT", "MIT-0"}
	// underMPL are the modules whose file-level copyleft has been accepted. They are linked
	// unchanged, so it asks only that the notices say where their source is.
	underMPL = []string{"github.com/hashicorp/go-cleanhttp", "github.com/hashicorp/go-retryablehttp"}

	licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying)([-_]\w+)?(\.(txt|md))?$`)
	noticeFile  = regexp.MustCompile(`(?i)^(notice|patents)(\.(txt|md))?$`)
)

// module is a Go module that is linked into the binary.
type module struct {
	path, version, root string
	texts               map[string][]byte // licences and notices, by their paths below root
}

// notices lists what is linked for any of the platforms, and then gives each licence in full.
// It fails on a licence that is missing, unknown or not accepted.
func notices(platforms []platform) ([]byte, error) {
	modules, err := linked(platforms)
	if err != nil {
		return nil, err
	}
	list := []byte("reseek contains the following software, unchanged. The source of each module is in\n" +
		"the repository at its path, and `go mod download PATH@VERSION` fetches it.\n\n")
	var (
		texts []byte
		errs  []error
	)
	for _, path := range slices.Sorted(maps.Keys(modules)) {
		m := modules[path]
		ids, err := m.licences()
		errs = append(errs, err)
		list = fmt.Appendf(list, "%s %s: %s\n", m.path, m.version, strings.Join(ids, ", "))
		if slices.Contains(ids, "MPL-2.0") {
			list = fmt.Appendf(list, "    Its source is available under that licence at https://%s/tree/%s\n", m.path, m.version)
		}
		for _, name := range slices.Sorted(maps.Keys(m.texts)) {
			texts = fmt.Appendf(texts, "\n======== %s %s: %s\n\n%s", m.path, m.version, name, m.texts[name])
		}
	}
	return append(list, texts...), errors.Join(errs...)
}

func linked(platforms []platform) (map[string]*module, error) {
	goModule, err := standardLibrary()
	if err != nil {
		return nil, err
	}
	modules := map[string]*module{goModule.path: goModule}
	const format = "{{if and .Module (not .Module.Main)}}{{.Module.Path}}\t{{.Module.Version}}\t{{.Module.Dir}}\t{{.Dir}}{{end}}"
	for _, p := range platforms {
		out, err := p.goTool("list", "-buildvcs=false", "-deps", "-f", format, product)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(string(out)) {
			field := strings.Split(strings.TrimSpace(line), "\t")
			path, version, root, dir := field[0], field[1], field[2], field[3]
			if modules[path] == nil {
				modules[path] = &module{path, version, root, map[string][]byte{}}
			}
			// A package may be borrowed code, with a licence of its own beside or above it.
			for ; len(dir) >= len(root); dir = filepath.Dir(dir) {
				if err := modules[path].collect(dir); err != nil {
					return nil, err
				}
			}
		}
	}
	return modules, nil
}

func standardLibrary() (*module, error) {
	out, err := host.goTool("env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	version, root, _ := strings.Cut(strings.TrimSpace(string(out)), "\n")
	m := &module{"Go", version, root, map[string][]byte{}}
	if err := m.collect(root); err != nil || m.texts["LICENSE"] != nil {
		return m, err
	}
	// Homebrew and Linux distributions move the licence out of GOROOT. The libraries
	// that Go vendors have the same text.
	m.root = filepath.Join(root, "src/vendor/golang.org/x/net")
	return m, m.collect(m.root)
}

func (m *module) collect(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !licenceFile.MatchString(entry.Name()) && !noticeFile.MatchString(entry.Name()) {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		m.texts[strings.TrimPrefix(path, m.root+"/")], err = os.ReadFile(path)
		if err != nil {
			return err
		}
	}
	return nil
}

// licences returns the SPDX names of the module's licences.
func (m *module) licences() ([]string, error) {
	var ids []string
	for name, text := range m.texts {
		if !licenceFile.MatchString(filepath.Base(name)) {
			continue
		}
		// The rest allows for headings and lists of authors, but not for pages of other terms.
		found := licensecheck.Scan(text)
		if found.Percent < 75 {
			return nil, fmt.Errorf("%s of %s is not a known licence; read it, and replace the module unless it is permissive", name, m.path)
		}
		for _, match := range found.Match {
			accepted := slices.Contains(permissive, match.ID) || match.ID == "MPL-2.0" && slices.Contains(underMPL, m.path)
			if !accepted {
				return nil, fmt.Errorf("%s is under %s; replace the module, or accept its terms in cmd/reseek/packaging/notices.go", m.path, match.ID)
			}
			ids = append(ids, match.ID)
		}
	}
	if len(ids) == 0 {
		return nil, fmt.Errorf("%s has no licence file, so it may not be shipped; replace the module", m.path)
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}
