package main

import (
	"compress/gzip"
	"crypto/md5"
	"embed"
	"errors"
	"fmt"
	"strings"
	"time"
)

//go:embed deb
var debSources embed.FS

const maintainer = "The reseek maintainers <maintainers@reseek.invalid>"

// deb builds a package as deb(5) describes it.
func deb(r *release, c contents, arch string) ([]byte, error) {
	var errs []error
	keep := func(data []byte, err error) []byte {
		errs = append(errs, err)
		return data
	}
	source := func(name string) []byte { return keep(debSources.ReadFile("deb/" + name)) }

	version := debianVersion(r.version)
	changelog := fmt.Appendf(nil, "reseek (%s) unstable; urgency=medium\n\n  * Built from %s.\n\n -- %s  %s\n",
		version, r.version, maintainer, r.date.Format(time.RFC1123Z))
	files := []file{
		{"etc/default/reseek", 0o600, source("environment")},
		{"etc/reseek/reseek.yaml", 0o644, source("reseek.yaml")},
		{"usr/bin/reseek", 0o755, c.binary},
		{"usr/lib/systemd/system/reseek.service", 0o644, source("reseek.service")},
		{"usr/lib/sysusers.d/reseek.conf", 0o644, source("sysusers.conf")},
		{"usr/share/bash-completion/completions/reseek", 0o644, r.completions["bash"]},
		{"usr/share/doc/reseek/README.md", 0o644, r.readme},
		{"usr/share/doc/reseek/changelog.gz", 0o644, keep(compress(changelog, gzip.BestCompression))},
		{"usr/share/doc/reseek/copyright", 0o644, source("copyright")},
		{"usr/share/doc/reseek/" + noticesName, 0o644, c.notices},
		{"usr/share/fish/vendor_completions.d/reseek.fish", 0o644, r.completions["fish"]},
		{"usr/share/lintian/overrides/reseek", 0o644, source("lintian-overrides")},
		{"usr/share/zsh/vendor-completions/_reseek", 0o644, r.completions["zsh"]},
	}
	var (
		conffiles, sums []byte
		kibibytes       int
	)
	for _, f := range files {
		kibibytes += (len(f.data) + 1023) / 1024
		if strings.HasPrefix(f.path, "etc/") {
			conffiles = fmt.Appendf(conffiles, "/%s\n", f.path)
		} else {
			sums = fmt.Appendf(sums, "%x  %s\n", md5.Sum(f.data), f.path)
		}
	}
	control := []file{
		{"control", 0o644, fmt.Appendf(nil, "Package: reseek\nVersion: %s\nArchitecture: %s\nMaintainer: %s\nInstalled-Size: %d\n%s",
			version, arch, maintainer, kibibytes, source("control"))},
		{"conffiles", 0o644, conffiles},
		{"md5sums", 0o644, sums},
		{"postinst", 0o755, source("postinst")},
		{"prerm", 0o755, source("prerm")},
		{"postrm", 0o755, source("postrm")},
	}
	packed := ar(r.date, []file{
		{"debian-binary", 0o644, []byte("2.0\n")},
		{"control.tar.gz", 0o644, keep(tarball("./", r.date, control))},
		{"data.tar.gz", 0o644, keep(tarball("./", r.date, files))},
	})
	return packed, errors.Join(errs...)
}

func ar(date time.Time, members []file) []byte {
	out := []byte("!<arch>\n")
	for _, m := range members {
		out = fmt.Appendf(out, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s", m.path, date.Unix(), 0, 0, m.mode, len(m.data), m.data)
		if len(m.data)%2 == 1 {
			out = append(out, '\n')
		}
	}
	return out
}

// debianVersion keeps Go's order of versions: to dpkg, a tilde sorts before the release that it precedes.
func debianVersion(version string) string {
	return strings.ReplaceAll(strings.Replace(strings.TrimPrefix(version, "v"), "-", "~", 1), "-", ".")
}
