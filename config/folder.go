package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reseek/config/internal/document"
)

// maxFolderFiles stops a path that names the wrong folder from being read to its end.
const maxFolderFiles = 5000

// source is a config file, parsed.
type source struct {
	path string
	root *document.Node
	err  error
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readPath parses the file that was named, or the config files of the folder.
func (l *loader) readPath() []source {
	path := l.opts.Path
	if path == "" {
		return nil
	}
	if !isFolder(path) {
		root, err := document.Read(path)
		return []source{{path: path, root: root, err: err}}
	}
	files, err := listFolder(path)
	if err != nil {
		return []source{{path: path, err: err}}
	}
	sources := make([]source, len(files))
	for i, file := range files {
		sources[i] = readFolderFile(file)
	}
	named := l.namedFiles(sources)
	sources = slices.DeleteFunc(sources, func(s source) bool {
		info, err := os.Stat(s.path)
		return err == nil && slices.ContainsFunc(named, func(other os.FileInfo) bool { return os.SameFile(info, other) })
	})
	for i := range sources {
		l.checkFolderFile(&sources[i])
	}
	return sources
}

// checkFolderFile notices a file that is blank, and one that is not a config file at all.
func (l *loader) checkFolderFile(s *source) {
	if s.err != nil {
		return
	}
	if isBlank(s) {
		l.reportBlankFile(s.path)
		return
	}
	l.nonBlankFiles = append(l.nonBlankFiles, s.path)
	// One or two unknown keys may be typing mistakes, which get a hint each.
	isKnown := func(f document.Field) bool { return l.schema.child(f.Key) != nil }
	if len(s.root.Fields) > 2 && !slices.ContainsFunc(s.root.Fields, isKnown) {
		s.err = fmt.Errorf("has none of the keys %s; if it is a table or a secret that no connector names, move it out of the folder",
			strings.Join(l.schema.childKeys(), ", "))
	}
}

func isBlank(s *source) bool {
	if len(s.root.Fields) > 0 {
		return false
	}
	data, readErr := document.ReadBytes(s.path)
	text, textErr := document.Text(data)
	return readErr == nil && textErr == nil && text == ""
}

// listFolder returns the paths of the files that may hold settings, sorted by name.
func listFolder(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, fmt.Errorf("cannot be read: %w; check the folder's permissions", errors.Unwrap(err))
	}
	var files []string
	for _, e := range entries {
		if path := filepath.Join(folder, e.Name()); isConfigName(e.Name()) && !isFolder(path) {
			files = append(files, path)
		}
	}
	switch {
	case len(files) == 0:
		return nil, errors.New("has no file that ends in .yaml, .yml, .json or .toml; check that it is the right folder")
	case len(files) > maxFolderFiles:
		return nil, fmt.Errorf("has %d config files, and the limit is %d; check that it is the right folder", len(files), maxFolderFiles)
	}
	return files, nil
}

// isConfigName reports whether a file in the folder may hold settings. It excludes hidden entries such as Kubernetes'
// ..data, editors' lock and backup files, and a saved schema.
func isConfigName(name string) bool {
	return document.HasFormat(name) && !strings.ContainsAny(name[:1], ".#~") && !strings.HasSuffix(name, ".schema.json")
}

func readFolderFile(path string) source {
	if info, err := os.Stat(path); err == nil && isPipeOrDevice(info) {
		return source{path: path, err: errNotRegular}
	}
	root, err := document.Read(path)
	return source{path: path, root: root, err: err}
}

// namedFiles returns the tables and secrets that the settings name. They are often in the same folder as the config
// files, and must not be read as config.
func (l *loader) namedFiles(sources []source) []os.FileInfo {
	var named []os.FileInfo
	note := func(path []string, e entry) {
		if !l.schema.find(path).namesFile() || len(e.Texts) == 0 {
			return
		}
		if info, err := os.Stat(e.filePath()); err == nil {
			named = append(named, info)
		}
	}
	for _, s := range sources {
		if s.err != nil {
			continue
		}
		trial := newLoader(s.path, l.schema)
		trial.quiet = true
		trial.values = trial.readSection(l.schema, s.root, nil, trial.inFile(0, nil))
		for _, path := range trial.values.leaves(nil) {
			e, _ := trial.entry(path)
			note(path, e)
		}
	}
	for _, pair := range l.opts.Environ {
		name, text, _ := strings.Cut(pair, "=")
		if !strings.HasPrefix(name, envPrefix) || !strings.HasSuffix(name, "_FILE") && !strings.Contains(name, "_FILES"+envSeparator) {
			continue
		}
		if info, err := os.Stat(strings.TrimSpace(text)); err == nil {
			named = append(named, info)
		}
	}
	return named
}

// namesFile reports whether the level is a setting whose value is the path of a table or a secret.
func (l *level) namesFile() bool {
	if l == nil || l.setting == nil {
		return false
	}
	key := l.setting.key
	return strings.HasSuffix(key, "_file") || strings.HasSuffix(key, "_files") || key == "destinations.file"
}

// Digest returns a value that changes when the config at path does: the content of a file, or the names or content of a
// folder's files. It follows symbolic links, so it notices when Kubernetes swaps them. It is for reseek's own use.
func Digest(path string) [sha256.Size]byte {
	files := []string{path}
	if isFolder(path) {
		files, _ = listFolder(path) // Load says what is wrong
	}
	var all []byte
	for _, file := range files {
		data, err := readSecretBytes(file)
		content := sha256.Sum256(data)
		all = appendText(all, fmt.Sprint(file, content, err))
	}
	return sha256.Sum256(all)
}
