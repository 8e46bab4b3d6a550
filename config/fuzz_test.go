package config

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// FuzzLoad checks that any file and variable give a config, or problems that each say where they are.
func FuzzLoad(f *testing.F) {
	extensions := []string{".yaml", ".json", ".toml"}
	for i, extension := range extensions {
		content, err := os.ReadFile("testdata/full" + extension)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint8(i), content, "CONNECTORS__ORDERS_V2__HTTP__HEADERS__A=b")
	}
	dir := f.TempDir()
	located := regexp.MustCompile(`^(` + regexp.QuoteMeta(dir) + `|"?RESEEK_).*: `)
	f.Fuzz(func(t *testing.T, format uint8, content []byte, variable string) {
		path := filepath.Join(dir, "c"+extensions[int(format)%len(extensions)])
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := Load(path, []string{envPrefix + variable})
		if err == nil {
			if len(config.Kafka.Brokers) == 0 || len(config.Connectors) == 0 || config.Connectors[0].HTTP.URL.Reveal() == "" {
				t.Errorf("accepted %+v without a required setting", config)
			}
			return
		}
		for line := range strings.Lines(err.Error()) {
			if !located.MatchString(line) {
				t.Errorf("%q names no file or variable", line)
			}
		}
	})
}
