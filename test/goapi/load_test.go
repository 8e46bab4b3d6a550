package goapi

import (
	"bytes"
	"encoding/json"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

type listedPackage struct {
	ImportPath, Name, Dir string
	GoFiles               []string
	Export                string // the file in which the compiler describes the package
}

// publicPackages lists the packages of the module in dir that another module can import, apart from the tests'.
func publicPackages(t *testing.T, dir string) []string {
	var public []string
	for _, p := range goList(t, dir, "-find", "./...") {
		folders := strings.Split(p.ImportPath, "/")
		if p.Name != "main" && len(p.GoFiles) > 0 && !slices.Contains(folders, "internal") && !slices.Contains(folders, "test") {
			public = append(public, p.ImportPath)
		}
	}
	return public
}

func loadPackages(t *testing.T, dir string, paths []string) []*types.Package {
	args := []string{"-export", "-deps"}
	if builtWithRaceDetector() {
		args = append(args, "-race") // so that the packages come from the build cache
	}
	exportFiles := map[string]string{}
	for _, p := range goList(t, dir, append(args, paths...)...) {
		exportFiles[p.ImportPath] = p.Export
		if strings.HasPrefix(p.ImportPath, "reseek/") {
			dependOnFiles(t, p)
		}
	}

	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exportFiles[path]) })
	var packages []*types.Package
	for _, path := range paths {
		p, err := compiled.Import(path)
		must(t, err)
		packages = append(packages, p)
	}
	return packages
}

// dependOnFiles keeps go test from reusing a cached result once p changes. It watches only the files that a test touches.
func dependOnFiles(t *testing.T, p listedPackage) {
	for _, name := range p.GoFiles {
		_, err := os.Stat(filepath.Join(p.Dir, name))
		must(t, err)
	}
}

func builtWithRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func goList(t *testing.T, dir string, args ...string) []listedPackage {
	list := exec.CommandContext(t.Context(), "go", append([]string{"list", "-buildvcs=false", "-json=ImportPath,Name,Dir,GoFiles,Export"}, args...)...)
	list.Dir = dir
	list.Stderr = t.Output()
	output, err := list.Output()
	must(t, err)
	var packages []listedPackage
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listedPackage
		must(t, decoder.Decode(&p))
		packages = append(packages, p)
	}
	return packages
}
