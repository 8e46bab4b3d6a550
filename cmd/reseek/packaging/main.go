// Command packaging makes reseek's archives, Debian packages and checksums. It runs at the
// root of the module, and the same commit and Go release give the same bytes.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const noticesName = "THIRD-PARTY-NOTICES"

func main() {
	log.SetFlags(0)
	list := flag.String("platforms", "", "what to build for, such as \"linux/amd64 darwin/arm64\"")
	out := flag.String("o", "dist", "folder to write to")
	onlyNotices := flag.Bool("notices", false, "write only LICENSE and "+noticesName)
	flag.Parse()

	build := packages
	if *onlyNotices {
		build = licences
	}
	if err := run(build, *list, *out); err != nil {
		log.Fatal("packaging: ", err)
	}
}

// outputs holds the contents of files by their names.
type outputs map[string][]byte

// run writes nothing unless everything could be built.
func run(build func([]platform) (outputs, error), list, out string) error {
	platforms, err := parsePlatforms(list)
	if err != nil {
		return err
	}
	made, err := build(platforms)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(made)) {
		path := filepath.Join(out, name)
		if err := os.WriteFile(path, made[name], 0o644); err != nil {
			return err
		}
		fmt.Println(path)
	}
	return nil
}

func licences(platforms []platform) (outputs, error) {
	own, ownErr := os.ReadFile("LICENSE")
	theirs, err := notices(platforms)
	return outputs{"LICENSE": own, noticesName: theirs}, errors.Join(ownErr, err)
}

func packages(platforms []platform) (outputs, error) {
	r, err := newRelease()
	if err != nil {
		return nil, err
	}
	made := outputs{}
	for _, p := range platforms {
		log.Print("building ", p)
		c, err := contentsFor(p)
		if err != nil {
			return nil, err
		}
		name := fmt.Sprintf("reseek_%s_%s_%s", strings.TrimPrefix(r.version, "v"), p.os, p.arch)
		made[name+".tar.gz"], err = archive(r, c, name)
		if err != nil {
			return nil, err
		}
		if p.os == "linux" {
			made[fmt.Sprintf("reseek_%s_%s.deb", debianVersion(r.version), p.arch)], err = deb(r, c, p.arch)
			if err != nil {
				return nil, err
			}
		}
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(made)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(made[name]), name)
	}
	made["SHA256SUMS"] = sums
	return made, nil
}
