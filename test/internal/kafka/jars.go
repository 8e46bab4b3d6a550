package kafka

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

//go:embed pom.xml
var pom []byte

// classpath returns Kafka's jars, which Maven fetches into the user's cache on first use.
func classpath() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(pom)
	dir := filepath.Join(cache, "reseek", fmt.Sprintf("kafka-%x", digest[:6]))
	if _, err := os.Stat(dir); err != nil {
		if err := fetchJars(dir); err != nil {
			return "", err
		}
	}
	return filepath.Join(dir, "*"), nil
}

// fetchJars makes dir appear whole or not at all.
func fetchJars(dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(dir), "fetching-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.WriteFile(filepath.Join(work, "pom.xml"), pom, 0o644); err != nil {
		return err
	}
	mvn := exec.Command("mvn", "--batch-mode", "--quiet",
		"org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies",
		"-DincludeScope=runtime", "-DoutputDirectory=jars")
	mvn.Dir = work
	if err := run(mvn); err != nil {
		return fmt.Errorf("fetch Kafka; install Java 17 and Maven, or name running brokers in RESEEK_TEST_BROKERS: %w", err)
	}
	err = os.Rename(filepath.Join(work, "jars"), dir)
	if _, statErr := os.Stat(dir); statErr == nil {
		return nil // Another test process may have been quicker.
	}
	return err
}
