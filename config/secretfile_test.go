package config

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// secretFolder is a config file's folder, and not the working directory.
type secretFolder struct {
	t   *testing.T
	dir string
}

func newSecretFolder(t *testing.T) secretFolder { return secretFolder{t, t.TempDir()} }

func (f secretFolder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f secretFolder) path(name string) string { return filepath.Join(f.dir, name) }

func (f secretFolder) write(name, content string) {
	f.t.Helper()
	f.must(os.WriteFile(f.path(name), []byte(content), 0o600))
}

// load loads a config with an https:// URL and one more line in its http section.
func (f secretFolder) load(line string, environ ...string) (*Config, error) {
	f.t.Helper()
	f.write("c.yaml", strings.Replace(minimal, "http://", "https://", 1)+"      "+line+"\n")
	return Load(f.path("c.yaml"), environ)
}

func (f secretFolder) access(line string, environ ...string) (*Config, *Access) {
	f.t.Helper()
	config, err := f.load(line, environ...)
	f.must(err)
	return config, &config.Connectors[0].HTTP.Access
}

// expectNews reloads, and requires news of as many files as there are texts: a problem that has the text, or none for "".
func expectNews(t *testing.T, config *Config, problems ...string) {
	t.Helper()
	news := config.ReloadSecrets()
	if len(news) != len(problems) {
		t.Fatalf("got %v, want %q", news, problems)
	}
	for i, want := range problems {
		if err := news[i].Err; (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", news[i], want)
		}
	}
}

const tokenFromFile = "auth: {bearer: {token_file: token.txt}}"

func TestSecretFilesAsPeopleSaveThem(t *testing.T) {
	for _, content := range []string{"hush", "hush\n", " hush\r\n\r\n", "\ufeffhush\r\n", "\xff\xfeh\x00u\x00s\x00h\x00\r\x00\n\x00", "Bearer hush"} {
		f := newSecretFolder(t)
		f.write("token.txt", content)
		if _, access := f.access(tokenFromFile); access.BearerToken.Reveal() != "hush" {
			t.Errorf("%q gave %q", content, access.BearerToken.Reveal())
		}
	}
}

func TestUnusableSecretFilesAreRefusedWithoutTheirContent(t *testing.T) {
	for want, prepare := range map[string]func(secretFolder){
		"no such file":     func(secretFolder) {},
		"is a directory":   func(f secretFolder) { f.must(os.Mkdir(f.path("token.txt"), 0o700)) },
		"is a pipe":        func(f secretFolder) { f.must(syscall.Mkfifo(f.path("token.txt"), 0o600)) },
		"is empty":         func(f secretFolder) { f.write("token.txt", " \n") },
		"larger than":      func(f secretFolder) { f.write("token.txt", strings.Repeat("hush", 1<<18+1)) },
		"not UTF-8":        func(f secretFolder) { f.write("token.txt", "hush\xff") },
		"that is not a to": func(f secretFolder) { f.write("token.txt", "hush\nhush") },
	} {
		f := newSecretFolder(t)
		prepare(f)
		_, err := f.load(tokenFromFile)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") || strings.Contains(err.Error(), "\n") {
			t.Errorf("got %v, want one line with %q", err, want)
		}
	}
	expectOnly(t, refusal(t, "c.yaml", minimal, orders+"HTTP__AUTH__BEARER__TOKEN_FILE=hush"), "TOKEN_FILE: the file cannot be read: no such file")
}

func TestEnvironmentWinsBetweenASecretAndItsFile(t *testing.T) {
	f := newSecretFolder(t)
	f.write("token.txt", "filed")
	if _, access := f.access(tokenFromFile, orders+"HTTP__AUTH__BEARER__TOKEN=typed"); access.BearerToken.Reveal() != "typed" {
		t.Error("the config's file won over the variable")
	}
	if _, access := f.access("auth: {bearer: {token: typed}}", orders+"HTTP__AUTH__BEARER__TOKEN_FILE="+f.path("token.txt")); access.BearerToken.Reveal() != "filed" {
		t.Error("the config's value won over the variable")
	}
	if _, err := f.load("auth: {bearer: {token: typed, token_file: token.txt}}"); err == nil || !strings.Contains(err.Error(), "is set as well as") {
		t.Errorf("both in one place gave %v", err)
	}
}

func TestReloadKeepsTheLastGoodValueAndSaysEachThingOnce(t *testing.T) {
	f := newSecretFolder(t)
	f.write("token.txt", "one")
	config, access := f.access(tokenFromFile)
	copied := access.BearerToken
	expectNews(t, config)
	for _, step := range []struct{ content, problem, want string }{
		{"two\n", "", "two"},
		{"", "is empty", "two"},
		{"a b", "is not a token", "two"},
		{"two", "", "two"},
		{"remove", "no such file", "two"},
		{"three", "", "three"},
	} {
		f.write("token.txt", step.content)
		if step.content == "remove" {
			f.must(os.Remove(f.path("token.txt")))
		}
		expectNews(t, config, step.problem)
		expectNews(t, config)
		if got := copied.Reveal(); got != step.want {
			t.Errorf("after %q the secret is %q, want %q", step.content, got, step.want)
		}
	}
}

// Kubernetes rotates a mounted secret by swapping a link to its folder.
func TestReloadFollowsASwappedLink(t *testing.T) {
	f := newSecretFolder(t)
	publish := func(version string) {
		f.must(os.Mkdir(f.path(version), 0o700))
		f.write(version+"/key", version)
		f.must(os.Symlink(version, f.path("next")))
		f.must(os.Rename(f.path("next"), f.path("data")))
	}
	publish("v1")
	f.must(os.Symlink("data/key", f.path("key")))
	config, access := f.access("header_files: {x-key: key}")
	publish("v2")
	expectNews(t, config, "")
	if got := access.HeaderFiles["X-Key"].Reveal(); got != "v2" {
		t.Errorf("got %q, want v2", got)
	}
}
