package importer
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
import (
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"fmt"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"maps"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"os"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"path/filepath"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"regexp"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"slices"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"strings"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"testing"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"golang.org/x/text/encoding/unicode"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"reseek/cmd/reseek/internal/display"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	"reseek/config"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func mustImport(t *testing.T, input string) Result {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	t.Helper()
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	result, err := Import(strings.NewReader(input), "")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if err != nil {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Fatal(err)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	return result
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
// eachSample runs test on every file of testdata. All their secrets have SECRET and a number in them.
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func eachSample(t *testing.T, test func(t *testing.T, input string, result Result)) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	paths, _ := filepath.Glob("testdata/*")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if len(paths) == 0 {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Fatal("no samples")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, path := range paths {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Run(filepath.Base(path), func(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			input, err := os.ReadFile(path)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			if err != nil {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				t.Fatal(err)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			test(t, string(input), mustImport(t, string(input)))
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		})
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
var listedVariable = regexp.MustCompile(`(?m)^#   (RESEEK_\S+)$`)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
// variablesFor gives a value to each variable that the output asks for.
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func variablesFor(t *testing.T, result Result) (environ []string) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	cert, key := keyPair(t)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	values := map[string]string{"ca": cert, "cert": cert, "key": key, "truststore_password": "store-hush", "keystore_password": "store-hush", "key_password": "key-hush"}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	maps.Copy(values, standIns)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, match := range listedVariable.FindAllStringSubmatch(result.Config, -1) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		value, ok := values[strings.ToLower(match[1][strings.LastIndex(match[1], "__")+2:])]
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if !ok {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			value = "supplied"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		environ = append(environ, match[1]+"="+value)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	return environ
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
// load first does without the transforms that are not carried over, as the comments say that a user may.
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func load(t *testing.T, result Result, environ []string) (*config.Config, error) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	result.Config = marker.ReplaceAllString(result.Config, ".")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	return loadAsPrinted(t, result, environ)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func loadAsPrinted(t *testing.T, result Result, environ []string) (*config.Config, error) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	path := filepath.Join(t.TempDir(), "reseek.yaml")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	// The samples' stores are on another machine.
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	local := strings.NewReplacer("/etc/ssl/trust.jks", storeFixtures+"/trust.p12", "/etc/ssl/client.p12", storeFixtures+"/keytool.p12")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if err := os.WriteFile(path, []byte(local.Replace(result.Config)), 0o600); err != nil {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Fatal(err)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	return config.Load(path, environ)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func mustLoad(t *testing.T, result Result) *config.Config {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	t.Helper()
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	loaded, err := load(t, result, variablesFor(t, result))
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if err != nil {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Fatalf("%v\n%s", err, result.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	return loaded
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestConfigLoadsOnlyWithEveryVariable(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	eachSample(t, func(t *testing.T, _ string, result Result) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		mustLoad(t, result)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		environ := variablesFor(t, result)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		for i, pair := range environ {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			name, _, _ := strings.Cut(pair, "=")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			if !strings.Contains(result.Summary, name) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				t.Errorf("the summary lacks %s", name)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			without := slices.Delete(slices.Clone(environ), i, i+1)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			if _, err := load(t, result, without); err == nil {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				t.Errorf("it loads without %s", name)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			// An empty variable clears a setting that is optional, and no credential is.
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			optional := strings.HasSuffix(name, "__RACK") || strings.HasSuffix(name, "__SCOPES")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			if _, err := load(t, result, append(without, name+"=")); err == nil && !optional {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				t.Errorf("it loads with %s empty", name)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	})
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
var sampleSecret = regexp.MustCompile(`SECRET\d`)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestNoSecretIsPrinted(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	eachSample(t, func(t *testing.T, _ string, result Result) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if leaked := sampleSecret.FindAllString(result.Config+result.Summary, -1); leaked != nil {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("printed %s:\n%s", leaked, result.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	})
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestEveryKeyIsAccountedFor(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	eachSample(t, func(t *testing.T, input string, result Result) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		sources, _ := read(strings.NewReader(input))
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		var comments string
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		for line := range strings.Lines(result.Config) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			_, comment, _ := strings.Cut(line, "#")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			comments += comment
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		for _, s := range sources {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			if _, err := kindOf(s); err != nil {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				if !strings.Contains(result.Summary, "Not imported: "+s.title()) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
					t.Errorf("%s is passed over in silence", s.title())
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				continue
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			for key := range s.settings {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				if sampleSecret.MatchString(key) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
					key = "(a line that names no setting)"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				if !regexp.MustCompile(`[ (]` + regexp.QuoteMeta(key) + `[,:)\n]`).MatchString(comments) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
					t.Errorf("no comment names %s", key)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	})
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestHoweverItWasSaved(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		return encoded
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	eachSample(t, func(t *testing.T, input string, want Result) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		windows := strings.ReplaceAll(input, "\n", "\r\n")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		for form, text := range map[string]string{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			"BOM and CRLF": "\ufeff" + windows, "no last line end": strings.TrimSpace(input), "blank lines": "\n\n" + input + "\n\n",
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			"UTF-16LE": utf16(unicode.LittleEndian, unicode.UseBOM, windows), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM, input),
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			if got := mustImport(t, text); got != want {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
				t.Errorf("%s gives another result:\n%s", form, got.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	})
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestPropertiesMayBeInJavasEncoding(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	const input = aivenBase + "http.headers.\\\n  additional=X-City:München\n"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	want := mustImport(t, input)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if !strings.Contains(want.Config, "X-City: München") {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Fatalf("got:\n%s", want.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, lineEnd := range []string{"\n", "\r\n"} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if got := mustImport(t, strings.NewReplacer("ü", "\xfc", "\n", lineEnd).Replace(input)); got != want {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("ISO-8859-1 with %q gives another result:\n%s", lineEnd, got.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
const (
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	aivenBase     = "name=c\nconnector.class=io.aiven.kafka.connect.http.HttpSinkConnector\ntopics=t\nhttp.url=https://h/\n"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	confluentBase = "name=c\nconnector.class=io.confluent.connect.http.HttpSinkConnector\ntopics=t\nhttp.api.url=https://h/\n"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestEveryShapeGivesTheSameConfig(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	const flat = `{"name":"c","connector.class":"HttpSinkConnector","topics":"t","http.url":"https://h/","max.retries":3,"batching.enabled":true}`
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	const resource = "{kind: KafkaConnector, metadata: {name: c}, spec: {class: HttpSinkConnector, config: " + flat + "}}"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	want := mustImport(t, aivenBase+"max.retries=3\nbatching.enabled=true")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, input := range []string{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		flat, `{"name":"c","config":` + flat + `}`, `[{"config":` + flat + `}]`, `{"c":{"info":{"config":` + flat + `}}}`,
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		"---\n" + flat, "---\nkind: Secret\n---\n" + resource + "\n---\n", "kind: List\nitems:\n- " + resource,
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		"---\n{apiVersion: platform.confluent.io/v1beta1, kind: Connector, metadata: {name: c}, spec: {configs: " + flat + "}}\n---\n",
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		`{"kind":"KafkaConnectorList","items":[{"kind":"KafkaConnector","spec":{"config":` + flat + `}}]}`,
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if got := mustImport(t, input); got != want {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("%s gives:\n%s", input, got.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
// describe spells out what a loaded connector does, for a test to find words in.
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func describe(c *config.Connector) string {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	h, headers := &c.HTTP, map[string]string{}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for name, value := range h.Headers {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		template, _ := config.ParseTemplate(value.Reveal())
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		headers[name] = template.With("<filled>")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	return fmt.Sprintf("topics=%v %s %s timeout=%s attempts=%d wait=%s-%s exhausted=%v rejected=%v null=%v batch=%d,%s "+
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		"headers=%v rules=%v mapping=%q decode=%v,%v proxy=%s dlq=%s converter=%s frame=%q ",
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		c.Topics, h.Method, h.URL.Reveal(), h.Timeout, c.Retry.MaxAttempts, c.Retry.Backoff, c.Retry.MaxBackoff, c.Retry.OnExhausted, c.Retry.OnRejected,
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		c.OnNull, h.Batch.MaxRecords, h.Batch.Format, headers, h.Rules, c.Mapping.Value,
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		c.Mapping.Registry.Decodes(config.KeyPart), c.Mapping.Registry.Decodes(config.ValuePart), h.Access.Proxy.Reveal(), c.Storage.DeadLetterTopic, c.Mapping.Converter,
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		[]string{h.Batch.Prefix, h.Batch.Separator, h.Batch.Suffix})
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestTranslation(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	const jsonConverter = "value.converter=org.apache.kafka.connect.json.JsonConverter\n"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, tc := range []struct{ input, want string }{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase, "POST https://h/ timeout=30s attempts=2 wait=3s-3s exhausted=hold rejected=hold null=send batch=1,"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase, "rules=[{retried [{400 599}]   retry []}] "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"connector.class: HttpSink\ntopics: t\nhttp.url: https://h/\nhttp.headers.additional: A: b", "headers=map[A:b] "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.timeout=5\nmax.retries=0\nretry.backoff.ms=0", "timeout=5s attempts=1 wait=1ms-1ms "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "errors.tolerance=ALL", "exhausted=hold rejected=dead_letter "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "errors.tolerance=all\nerrors.deadletterqueue.topic.name=d", "exhausted=dead_letter rejected=dead_letter "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "errors.tolerance=all\nerrors.log.enable=true", "exhausted=dead_letter rejected=dead_letter "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "errors.tolerance=all\nerrors.log.enable=true\nbatching.enabled=true", "exhausted=hold "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "errors.deadletterqueue.topic.name=d", "exhausted=hold rejected=hold "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "errors.deadletterqueue.topic.name=d", "dlq=d "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "batching.enabled=true", "batch=500,lines "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "batching.enabled=true", `frame=["" "" ""] `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + jsonConverter + "batching.enabled=true", "batch=500,ndjson "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "batching.enabled=true\nbatch.prefix=<a> \nbatch.separator=\\r\\n\nbatch.suffix=", `frame=["<a> " "\r\n" ""] `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + jsonConverter + "batching.enabled=true\nbatch.separator=\nbatch.suffix=", `frame=["" "\n" ""] `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "batch.max.size=9", "batch=1,"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "batching.enabled=true\nbatch.max.size=1000000\nbatch.prefix=[\nbatch.suffix=]\nbatch.separator=,", "batch=100000,json_array "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=https://h/{key}/${topic}", "https://h/%7Bkey%7D/$%7Btopic%7D "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + `http.headers.additional=a:{topic},b:${key},c:["{key}"],d:\\{x},e:null,f:x #y: z`, `headers=map[A:{topic} B:${key} C:["{key}"] D:\{x} E:null F:x #y: z] `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.proxy.host=::1\nhttp.proxy.port=80", "proxy=http://[::1]:80 "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + jsonConverter, "converter=json_with_schema "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + jsonConverter + "value.converter.schemas.enable=false", "converter=json "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "value.converter=io.confluent.connect.json.JsonSchemaConverter\nkey.converter=AvroConverter", "decode=false,true "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "topics=\ntopics.regex=^(orders|refunds)(-eu)?$", "topics=[orders-eu orders refunds-eu refunds] "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + `topics=` + "\n" + `topics.regex=shop\\.v[12]-.*`, "topics=[shop.v1-* shop.v2-*] "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "topics=\ntopics.regex=shop-[^x]+", "topics=[supplied] "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase, "POST https://h/ timeout=30s attempts=6 wait=3s-3s exhausted=hold rejected=hold null=skip batch=1,"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "http.request.timeout.ms=5\nrequest.method=patch", "PATCH https://h/ timeout=5ms "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "behavior.on.error=ignore\nbehavior.on.null.values=delete", "exhausted=dead_letter rejected=hold null=delete "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "errors.tolerance=all", "exhausted=hold rejected=dead_letter "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "retry.on.status.codes=404,408,500-", "rules=[{retried [{404 404} {408 408} {500 599}]   retry []} " +
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			"{not_retried [{400 400} {402 403} {405 407} {409 428} {430 499}]   hold []}] "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "request.body.format=json", `mapping="[.]" `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "request.body.format=json\nbatch.json.as.array=false", `mapping="" `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "request.body.format=json\nbatch.max.size=7", "batch=7,json_array "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "batch.max.size=7\nbatch.separator=\\n", "batch=7,lines "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "batch.max.size=7\nbatch.separator=\\\\n", `frame=["" "\n" ""] `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "batch.max.size=7\nheaders=Content-Type:application/json", "batch=7,json_array "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "batch.max.size=7\nrequest.body.format=json\nbatch.prefix={\"a\":\nbatch.suffix=}", `frame=["{\"a\":[" "," "]}"] `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "http.api.url=https://h/${topic}/$${key}?key=${a.b}", `https://h/{topic}/\${key}?key={value.a.b} `},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + jsonConverter + "http.api.url=https://h/${id}", "https://h/{value.id} "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "http.api.url=https://h/${key}\nkey.converter=io.confluent.connect.avro.AvroConverter", "decode=true,false "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "header.separator=;\nheaders=a: x|y;B:caf\\u00e9\\\n  \\ud83d\\ude00", "headers=map[A:x|y B:café😀] "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "retry.backoff.policy=EXPONENTIAL_WITH_JITTER", "wait=3s-10m0s "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{cloudBase, "POST https://h/ timeout=30s attempts=4 wait=3s-10m0s exhausted=dead_letter rejected=dead_letter null=skip batch=1,"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{cloudBase, "converter=json "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{cloudBase + "input.data.format=BYTES", "converter= "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{cloudBase + "input.data.format=AVRO", "decode=false,true proxy= dlq=reseek.c.dlq converter=json "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base, "topics=[t] POST https://h timeout=30s attempts=6 wait=3s-10m0s exhausted=hold rejected=hold null=skip batch=1,"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "max.retries=0\napi1.http.api.path=/{a}/${b}\napi1.http.path.parameters=a:x;b:y\napi1.http.path.parameters.separator=;", "https://h/x/{value.b} timeout=30s attempts=6 "},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		result := mustImport(t, tc.input)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if got := describe(&mustLoad(t, result).Connectors[0]); !strings.Contains(got, tc.want) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("%s\n got %s\nwant %s", tc.input, got, tc.want)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestCredentialsBecomeVariables(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, tc := range []struct{ input, variable string }{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=https://ann:hush@h/", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=https://ann:hush#@h/", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=https://h/in?code=hush", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=https://h/in?hush", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=https://h/in;jsessionid=hush", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=https://h/v1/hush0a1b2c/in", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=https://hooks.example.com/catch/12/hush/", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.url=${vault:hush:url}", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.headers.authorization=hush", "HTTP__HEADERS__AUTHORIZATION"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.headers.additional=Cookie:hush", "HTTP__HEADERS__COOKIE"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.headers.additional=X-Who:Bearer hush", "HTTP__HEADERS__X_WHO"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + `http.headers.additional=X-Who:{"password":"hush"}`, "HTTP__HEADERS__X_WHO"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "value.converter=AvroConverter\nvalue.converter.schema.registry.url=http://ann:hush,x@r", "SCHEMA_REGISTRY__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "value.converter=AvroConverter\nvalue.converter.bearer.auth.token=hush", "SCHEMA_REGISTRY__TOKEN"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "auth.type=basic\nconnection.user=ann\nconnection.password=hush", "HTTP__AUTH__BASIC__PASSWORD"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "sensitive.headers=X-Who:hush", "HTTP__HEADERS__X_WHO"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{cloudBase + "headers=X-Who:****************", "HTTP__HEADERS__X_WHO"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "auth.type=API_KEY\napi.key.value=hush", "HTTP__AUTH__API_KEY__VALUE"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "auth.type=API_KEY\napi.key.location=QUERY\napi.key.value=hush", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "api1.http.request.parameters=token=hush", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "api1.http.api.path=/{a}\napi1.http.path.parameters=${file:hush:all}", "HTTP__URL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "api1.http.request.headers=X-Token:hush-${key}", "HTTP__HEADERS__X_TOKEN"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "value.converter=AvroConverter\nvalue.converter.request.header.X-Token=hush", "SCHEMA_REGISTRY__HEADERS__X_TOKEN"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "https.ssl.keystore.key=hush", "HTTP__TLS__KEY"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		result := mustImport(t, tc.input)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		mustLoad(t, result)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if strings.Contains(result.Config+result.Summary, "hush") || !strings.Contains(result.Summary, "RESEEK_CONNECTORS__C__"+tc.variable+"\n") {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("%s gives:\n%s", tc.input, result.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestWhatCouldLeakOrLoseDataIsLeftToTheUser(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, tc := range []struct{ input, variable string }{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "behavior.on.null.values=delete", "ON_NULL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "behavior.on.null.values=delete\nhttp.api.url=https://h/rows?token=x", "ON_NULL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "behavior.on.null.values=delete\nhttp.api.url=https://h/rows\n" + withJSON + chainOf("ExtractField$Value field=after"), "ON_NULL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "behavior.on.null.values=delete\nhttp.api.url=https://h/rows\n" + chainOf("ExtractField$Key field=id"), "ON_NULL"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "value.converter=com.example.DecryptingConverter", "MAPPING__CONVERTER"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "value.converter=JsonConverter\nvalue.converter.schema.content={}", "MAPPING__CONVERTER"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{cloudBase + "input.data.format=JSON_SR", "MAPPING__CONVERTER"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{cloudBase + "input.data.format=XML", "MAPPING__CONVERTER"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		result := mustImport(t, tc.input)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		mustLoad(t, result)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		others := slices.DeleteFunc(variablesFor(t, result), func(pair string) bool { return strings.Contains(pair, tc.variable+"=") })
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		_, err := load(t, result, others)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if err == nil || !strings.Contains(result.Summary, "RESEEK_CONNECTORS__C__"+tc.variable+"\n") {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("%s gives:\n%s", tc.input, result.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestTextStaysText(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	result := mustImport(t, aivenBase+`name=a'$(b)\nadmin: {}\u2028log: {}\u001b[2J`)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if loaded := mustLoad(t, result); len(loaded.Connectors) != 1 || loaded.Connectors[0].Name != "a-b-admin-log-2J" {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Errorf("got %+v", loaded.Connectors)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if all := result.Config + result.Summary; display.Lines(all) != all || !strings.Contains(all, ` 'connect-a'\''$(b)\n`) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Errorf("the name is not escaped:\n%s", all)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestTransformsAreLoudest(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	result := mustImport(t, aivenBase+"transforms=a\ntransforms.a.type=x.Mask\nother.thing=1")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	top, _, _ := strings.Cut(result.Config, "other.thing")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if !strings.Contains(top, "TRANSFORMS ARE NOT CARRIED OVER") || !strings.Contains(top, "x.Mask") || !strings.Contains(result.Summary, "WARNING") {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Errorf("got %s%s", result.Summary, result.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestRefusals(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	pair := func(a, b string) string {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		const rest = `,"connector.class":"HttpSink","topics":"t","http.url":"http://h"}`
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		return "[{" + a + rest + ",{" + b + rest + "]"
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, tc := range []struct{ input, want string }{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"", "holds no connector"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{`{"error_code":404,"message":"hush"}`, "holds no connector"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"// hush\n{\"connector.class\": \"HttpSink\"}", "other text before its JSON"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{`connector.class="HttpSink"`, "quotes around its values"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"{\n\"a\": hush}", "not valid JSON at line 2"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"connector.class: HttpSink\ntopics: t\ntopics: u\nhttp.url: \"http://hush\"", "no key is repeated"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"```\nconnector.class: HttpSink\ntopics: t\nhttp.url: http://h # hush\n```", "not valid YAML"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"kind: KafkaConnector\nspec:\u00a0hush\na: b", "line 2 has a no-break space"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"kind: KafkaConnector\nspec: \"hush\n", "not valid YAML near line"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"kind: KafkaConnector\nspec:\n  config:\n    a.b: {hush: 1}", "map as the value of a.b"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + `a=hush\u12`, "nor valid as .properties"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"\x89PNG\x00\x00", "is not UTF-8 text"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"{\x00}\x00", "nor UTF-16 with a byte order mark"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + `a=hush\ud83d`, "half of a character"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{strings.Repeat("#", maxBytes+1), "larger than 4 MiB"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"#!/bin/sh\ncat <<END | http PUT hush\n{\"connector.class\": \"HttpSink\"}\nEND", "is a shell script"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"curl \\\n -d @- hush <<END\n{\"connector.class\": \"HttpSink\"}\nEND", "is a shell script or a curl command"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"\ufeffresource \"confluent_connector\" \"hush\" {\r\n}", "is Terraform"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"kind: KafkaConnector\nspec:\n  {{- toYaml .Values.hush }}", "is a Helm template"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "apis.num=hush", "apis.num is not a whole number"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "api1.topics=other", "no API has a topic"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "api1.max.retries=hush", "api1.max.retries is not a whole number"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{v2Base + "http.api.base.url=", "http.api.base.url is not given"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"connector.class=io.debezium.Other", "of class io.debezium.Other"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "topics=", "topics is not given"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "topics=a b", `topics: "a b" is not a valid topic name`},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "max.retries=hush", "max.retries is not a whole number"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{aivenBase + "http.headers.additional=X-Key:a,hush", "not a list of name:value"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "headers=${file:hush:all}", "comes from a config provider"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "auth.type=${env:hush}", "comes from a config provider"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{confluentBase + "auth.type=hush", "not one of none, basic, oauth2"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{pair(`"name":"a.b"`, `"name":"a-b"`), "--connector NAME"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{pair(`"name":"a","consumer.override.sasl.jaas.config":"hush1"`, `"name":"b","consumer.override.sasl.jaas.config":"hush2"`), "connect to Kafka differently"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		_, err := Import(strings.NewReader(tc.input), "")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hush") {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("%.200s\n got %v\nwant %s", tc.input, err, tc.want)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestProvidedTokenFieldCanBeSupplied(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	result := mustImport(t, aivenBase+"http.authorization.type=oauth2\noauth2.access.token.url=https://h/token\n"+
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		"oauth2.client.authorization.mode=url\noauth2.request.client.id.property=${env:FIELD}")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if got := mustLoad(t, result).Connectors[0].HTTP.Access.OAuth2.Fields.ClientID; got != "supplied" {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Errorf("got %q:\n%s", got, result.Config)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	others := slices.DeleteFunc(variablesFor(t, result), func(pair string) bool { return strings.Contains(pair, "__FIELDS__") })
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	if _, err := load(t, result, others); err == nil {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		t.Error("it loads without the field's name")
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestJAASOption(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, tc := range []struct{ option, want string }{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{`awsProfileName="team a";`, "team a"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{`awsProfileName='team a' awsDebugCreds=true;`, "team a"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{`awsProfileName = team;`, "team"},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{`awsDebugCreds=true;`, ""},
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if got := jaasOption("IAMLoginModule required "+tc.option, "awsProfileName"); got != tc.want {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("%s gives %q, want %q", tc.option, got, tc.want)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},

		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
func TestEveryFormatMayBeInLatin1(t *testing.T) {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	for _, input := range []string{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		"connector.class=X\nlabel=caf\xe9",
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		"connector.class: X\nlabel: caf\xe9",
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		"{\"connector.class\": \"X\", \"label\": \"caf\xe9\"}",
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	} {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		sources, err := read(strings.NewReader(input))
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		if err != nil || !strings.Contains(fmt.Sprint(sources), "café") {
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
			t.Errorf("%q gives %v, %v", input, sources, err)
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
	}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
}
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
