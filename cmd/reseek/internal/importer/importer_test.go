package importer

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
)

func mustImport(t *testing.T, input string) Result {
	t.Helper()
	result, err := Import(strings.NewReader(input), "")
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// eachSample runs test on every file of testdata. All their secrets have SECRET and a number in them.
func eachSample(t *testing.T, test func(t *testing.T, input string, result Result)) {
	paths, _ := filepath.Glob("testdata/*")
	if len(paths) == 0 {
		t.Fatal("no samples")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			input, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			test(t, string(input), mustImport(t, string(input)))
		})
	}
}

var listedVariable = regexp.MustCompile(`(?m)^#   (RESEEK_\S+)$`)

// variablesFor gives a value to each variable that the output asks for.
func variablesFor(t *testing.T, result Result) (environ []string) {
	cert, key := keyPair(t)
	values := map[string]string{"ca": cert, "cert": cert, "key": key, "truststore_password": "store-hush", "keystore_password": "store-hush", "key_password": "key-hush"}
	maps.Copy(values, standIns)
	for _, match := range listedVariable.FindAllStringSubmatch(result.Config, -1) {
		value, ok := values[strings.ToLower(match[1][strings.LastIndex(match[1], "__")+2:])]
		if !ok {
			value = "supplied"
		}
		environ = append(environ, match[1]+"="+value)
	}
	return environ
}

// load first does without the transforms that are not carried over, as the comments say that a user may.
func load(t *testing.T, result Result, environ []string) (*config.Config, error) {
	result.Config = marker.ReplaceAllString(result.Config, ".")
	return loadAsPrinted(t, result, environ)
}

func loadAsPrinted(t *testing.T, result Result, environ []string) (*config.Config, error) {
	path := filepath.Join(t.TempDir(), "reseek.yaml")
	// The samples' stores are on another machine.
	local := strings.NewReplacer("/etc/ssl/trust.jks", storeFixtures+"/trust.p12", "/etc/ssl/client.p12", storeFixtures+"/keytool.p12")
	if err := os.WriteFile(path, []byte(local.Replace(result.Config)), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(path, environ)
}

func mustLoad(t *testing.T, result Result) *config.Config {
	t.Helper()
	loaded, err := load(t, result, variablesFor(t, result))
	if err != nil {
		t.Fatalf("%v\n%s", err, result.Config)
	}
	return loaded
}

func TestConfigLoadsOnlyWithEveryVariable(t *testing.T) {
	eachSample(t, func(t *testing.T, _ string, result Result) {
		mustLoad(t, result)
		environ := variablesFor(t, result)
		for i, pair := range environ {
			name, _, _ := strings.Cut(pair, "=")
			if !strings.Contains(result.Summary, name) {
				t.Errorf("the summary lacks %s", name)
			}
			without := slices.Delete(slices.Clone(environ), i, i+1)
			if _, err := load(t, result, without); err == nil {
				t.Errorf("it loads without %s", name)
			}
			// An empty variable clears a setting that is optional, and no credential is.
			optional := strings.HasSuffix(name, "__RACK") || strings.HasSuffix(name, "__SCOPES")
			if _, err := load(t, result, append(without, name+"=")); err == nil && !optional {
				t.Errorf("it loads with %s empty", name)
			}
		}
	})
}

var sampleSecret = regexp.MustCompile(`SECRET\d`)

func TestNoSecretIsPrinted(t *testing.T) {
	eachSample(t, func(t *testing.T, _ string, result Result) {
		if leaked := sampleSecret.FindAllString(result.Config+result.Summary, -1); leaked != nil {
			t.Errorf("printed %s:\n%s", leaked, result.Config)
		}
	})
}

func TestEveryKeyIsAccountedFor(t *testing.T) {
	eachSample(t, func(t *testing.T, input string, result Result) {
		sources, _ := read(strings.NewReader(input))
		var comments string
		for line := range strings.Lines(result.Config) {
			_, comment, _ := strings.Cut(line, "#")
			comments += comment
		}
		for _, s := range sources {
			if _, err := kindOf(s); err != nil {
				if !strings.Contains(result.Summary, "Not imported: "+s.title()) {
					t.Errorf("%s is passed over in silence", s.title())
				}
				continue
			}
			for key := range s.settings {
				if sampleSecret.MatchString(key) {
					key = "(a line that names no setting)"
				}
				if !regexp.MustCompile(`[ (]` + regexp.QuoteMeta(key) + `[,:)\n]`).MatchString(comments) {
					t.Errorf("no comment names %s", key)
				}
			}
		}
	})
}

func TestHoweverItWasSaved(t *testing.T) {
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
		return encoded
	}
	eachSample(t, func(t *testing.T, input string, want Result) {
		windows := strings.ReplaceAll(input, "\n", "\r\n")
		for form, text := range map[string]string{
			"BOM and CRLF": "\ufeff" + windows, "no last line end": strings.TrimSpace(input), "blank lines": "\n\n" + input + "\n\n",
			"UTF-16LE": utf16(unicode.LittleEndian, unicode.UseBOM, windows), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM, input),
		} {
			if got := mustImport(t, text); got != want {
				t.Errorf("%s gives another result:\n%s", form, got.Config)
			}
		}
	})
}

func TestPropertiesMayBeInJavasEncoding(t *testing.T) {
	const input = aivenBase + "http.headers.\\\n  additional=X-City:München\n"
	want := mustImport(t, input)
	if !strings.Contains(want.Config, "X-City: München") {
		t.Fatalf("got:\n%s", want.Config)
	}
	for _, lineEnd := range []string{"\n", "\r\n"} {
		if got := mustImport(t, strings.NewReplacer("ü", "\xfc", "\n", lineEnd).Replace(input)); got != want {
			t.Errorf("ISO-8859-1 with %q gives another result:\n%s", lineEnd, got.Config)
		}
	}
}

const (
	aivenBase     = "name=c\nconnector.class=io.aiven.kafka.connect.http.HttpSinkConnector\ntopics=t\nhttp.url=https://h/\n"
	confluentBase = "name=c\nconnector.class=io.confluent.connect.http.HttpSinkConnector\ntopics=t\nhttp.api.url=https://h/\n"
)

func TestEveryShapeGivesTheSameConfig(t *testing.T) {
	const flat = `{"name":"c","connector.class":"HttpSinkConnector","topics":"t","http.url":"https://h/","max.retries":3,"batching.enabled":true}`
	const resource = "{kind: KafkaConnector, metadata: {name: c}, spec: {class: HttpSinkConnector, config: " + flat + "}}"
	want := mustImport(t, aivenBase+"max.retries=3\nbatching.enabled=true")
	for _, input := range []string{
		flat, `{"name":"c","config":` + flat + `}`, `[{"config":` + flat + `}]`, `{"c":{"info":{"config":` + flat + `}}}`,
		"---\n" + flat, "---\nkind: Secret\n---\n" + resource + "\n---\n", "kind: List\nitems:\n- " + resource,
		"---\n{apiVersion: platform.confluent.io/v1beta1, kind: Connector, metadata: {name: c}, spec: {configs: " + flat + "}}\n---\n",
		`{"kind":"KafkaConnectorList","items":[{"kind":"KafkaConnector","spec":{"config":` + flat + `}}]}`,
	} {
		if got := mustImport(t, input); got != want {
			t.Errorf("%s gives:\n%s", input, got.Config)
		}
	}
}

// describe spells out what a loaded connector does, for a test to find words in.
func describe(c *config.Connector) string {
	h, headers := &c.HTTP, map[string]string{}
	for name, value := range h.Headers {
		template, _ := config.ParseTemplate(value.Reveal())
		headers[name] = template.With("<filled>")
	}
	return fmt.Sprintf("topics=%v %s %s timeout=%s attempts=%d wait=%s-%s exhausted=%v rejected=%v null=%v batch=%d,%s "+
		"headers=%v rules=%v mapping=%q decode=%v,%v proxy=%s dlq=%s converter=%s frame=%q ",
		c.Topics, h.Method, h.URL.Reveal(), h.Timeout, c.Retry.MaxAttempts, c.Retry.Backoff, c.Retry.MaxBackoff, c.Retry.OnExhausted, c.Retry.OnRejected,
		c.OnNull, h.Batch.MaxRecords, h.Batch.Format, headers, h.Rules, c.Mapping.Value,
		c.Mapping.Registry.Decodes(config.KeyPart), c.Mapping.Registry.Decodes(config.ValuePart), h.Access.Proxy.Reveal(), c.Storage.DeadLetterTopic, c.Mapping.Converter,
		[]string{h.Batch.Prefix, h.Batch.Separator, h.Batch.Suffix})
}

func TestTranslation(t *testing.T) {
	const jsonConverter = "value.converter=org.apache.kafka.connect.json.JsonConverter\n"
	for _, tc := range []struct{ input, want string }{
		{aivenBase, "POST https://h/ timeout=30s attempts=2 wait=3s-3s exhausted=hold rejected=hold null=send batch=1,"},
		{aivenBase, "rules=[{retried [{400 599}]   retry []}] "},
		{"connector.class: HttpSink\ntopics: t\nhttp.url: https://h/\nhttp.headers.additional: A: b", "headers=map[A:b] "},
		{aivenBase + "http.timeout=5\nmax.retries=0\nretry.backoff.ms=0", "timeout=5s attempts=1 wait=1ms-1ms "},
		{aivenBase + "errors.tolerance=ALL", "exhausted=hold rejected=dead_letter "},
		{aivenBase + "errors.tolerance=all\nerrors.deadletterqueue.topic.name=d", "exhausted=dead_letter rejected=dead_letter "},
		{aivenBase + "errors.tolerance=all\nerrors.log.enable=true", "exhausted=dead_letter rejected=dead_letter "},
		{aivenBase + "errors.tolerance=all\nerrors.log.enable=true\nbatching.enabled=true", "exhausted=hold "},
		{aivenBase + "errors.deadletterqueue.topic.name=d", "exhausted=hold rejected=hold "},
		{aivenBase + "errors.deadletterqueue.topic.name=d", "dlq=d "},
		{aivenBase + "batching.enabled=true", "batch=500,lines "},
		{aivenBase + "batching.enabled=true", `frame=["" "" ""] `},
		{aivenBase + jsonConverter + "batching.enabled=true", "batch=500,ndjson "},
		{aivenBase + "batching.enabled=true\nbatch.prefix=<a> \nbatch.separator=\\r\\n\nbatch.suffix=", `frame=["<a> " "\r\n" ""] `},
		{aivenBase + jsonConverter + "batching.enabled=true\nbatch.separator=\nbatch.suffix=", `frame=["" "\n" ""] `},
		{aivenBase + "batch.max.size=9", "batch=1,"},
		{aivenBase + "batching.enabled=true\nbatch.max.size=1000000\nbatch.prefix=[\nbatch.suffix=]\nbatch.separator=,", "batch=100000,json_array "},
		{aivenBase + "http.url=https://h/{key}/${topic}", "https://h/%7Bkey%7D/$%7Btopic%7D "},
		{aivenBase + `http.headers.additional=a:{topic},b:${key},c:["{key}"],d:\\{x},e:null,f:x #y: z`, `headers=map[A:{topic} B:${key} C:["{key}"] D:\{x} E:null F:x #y: z] `},
		{aivenBase + "http.proxy.host=::1\nhttp.proxy.port=80", "proxy=http://[::1]:80 "},
		{aivenBase + jsonConverter, "converter=json_with_schema "},
		{aivenBase + jsonConverter + "value.converter.schemas.enable=false", "converter=json "},
		{aivenBase + "value.converter=io.confluent.connect.json.JsonSchemaConverter\nkey.converter=AvroConverter", "decode=false,true "},
		{aivenBase + "topics=\ntopics.regex=^(orders|refunds)(-eu)?$", "topics=[orders-eu orders refunds-eu refunds] "},
		{aivenBase + `topics=` + "\n" + `topics.regex=shop\\.v[12]-.*`, "topics=[shop.v1-* shop.v2-*] "},
		{aivenBase + "topics=\ntopics.regex=shop-[^x]+", "topics=[supplied] "},

		{confluentBase, "POST https://h/ timeout=30s attempts=6 wait=3s-3s exhausted=hold rejected=hold null=skip batch=1,"},
		{confluentBase + "http.request.timeout.ms=5\nrequest.method=patch", "PATCH https://h/ timeout=5ms "},
		{confluentBase + "behavior.on.error=ignore\nbehavior.on.null.values=delete", "exhausted=dead_letter rejected=hold null=delete "},
		{confluentBase + "errors.tolerance=all", "exhausted=hold rejected=dead_letter "},
		{confluentBase + "retry.on.status.codes=404,408,500-", "rules=[{retried [{404 404} {408 408} {500 599}]   retry []} " +
			"{not_retried [{400 400} {402 403} {405 407} {409 428} {430 499}]   hold []}] "},
		{confluentBase + "request.body.format=json", `mapping="[.]" `},
		{confluentBase + "request.body.format=json\nbatch.json.as.array=false", `mapping="" `},
		{confluentBase + "request.body.format=json\nbatch.max.size=7", "batch=7,json_array "},
		{confluentBase + "batch.max.size=7\nbatch.separator=\\n", "batch=7,lines "},
		{confluentBase + "batch.max.size=7\nbatch.separator=\\\\n", `frame=["" "\n" ""] `},
		{confluentBase + "batch.max.size=7\nheaders=Content-Type:application/json", "batch=7,json_array "},
		{confluentBase + "batch.max.size=7\nrequest.body.format=json\nbatch.prefix={\"a\":\nbatch.suffix=}", `frame=["{\"a\":[" "," "]}"] `},
		{confluentBase + "http.api.url=https://h/${topic}/$${key}?key=${a.b}", `https://h/{topic}/\${key}?key={value.a.b} `},
		{confluentBase + jsonConverter + "http.api.url=https://h/${id}", "https://h/{value.id} "},
		{confluentBase + "http.api.url=https://h/${key}\nkey.converter=io.confluent.connect.avro.AvroConverter", "decode=true,false "},
		{confluentBase + "header.separator=;\nheaders=a: x|y;B:caf\\u00e9\\\n  \\ud83d\\ude00", "headers=map[A:x|y B:café😀] "},
		{confluentBase + "retry.backoff.policy=EXPONENTIAL_WITH_JITTER", "wait=3s-10m0s "},

		{cloudBase, "POST https://h/ timeout=30s attempts=4 wait=3s-10m0s exhausted=dead_letter rejected=dead_letter null=skip batch=1,"},
		{cloudBase, "converter=json "},
		{cloudBase + "input.data.format=BYTES", "converter= "},
		{cloudBase + "input.data.format=AVRO", "decode=false,true proxy= dlq=reseek.c.dlq converter=json "},
		{v2Base, "topics=[t] POST https://h timeout=30s attempts=6 wait=3s-10m0s exhausted=hold rejected=hold null=skip batch=1,"},
		{v2Base + "max.retries=0\napi1.http.api.path=/{a}/${b}\napi1.http.path.parameters=a:x;b:y\napi1.http.path.parameters.separator=;", "https://h/x/{value.b} timeout=30s attempts=6 "},
	} {
		result := mustImport(t, tc.input)
		if got := describe(&mustLoad(t, result).Connectors[0]); !strings.Contains(got, tc.want) {
			t.Errorf("%s\n got %s\nwant %s", tc.input, got, tc.want)
		}
	}
}

func TestCredentialsBecomeVariables(t *testing.T) {
	for _, tc := range []struct{ input, variable string }{
		{aivenBase + "http.url=https://ann:hush@h/", "HTTP__URL"},
		{aivenBase + "http.url=https://ann:hush#@h/", "HTTP__URL"},
		{aivenBase + "http.url=https://h/in?code=hush", "HTTP__URL"},
		{aivenBase + "http.url=https://h/in?hush", "HTTP__URL"},
		{aivenBase + "http.url=https://h/in;jsessionid=hush", "HTTP__URL"},
		{aivenBase + "http.url=https://h/v1/hush0a1b2c/in", "HTTP__URL"},
		{aivenBase + "http.url=https://hooks.example.com/catch/12/hush/", "HTTP__URL"},
		{aivenBase + "http.url=${vault:hush:url}", "HTTP__URL"},
		{aivenBase + "http.headers.authorization=hush", "HTTP__HEADERS__AUTHORIZATION"},
		{aivenBase + "http.headers.additional=Cookie:hush", "HTTP__HEADERS__COOKIE"},
		{aivenBase + "http.headers.additional=X-Who:Bearer hush", "HTTP__HEADERS__X_WHO"},
		{aivenBase + `http.headers.additional=X-Who:{"password":"hush"}`, "HTTP__HEADERS__X_WHO"},
		{aivenBase + "value.converter=AvroConverter\nvalue.converter.schema.registry.url=http://ann:hush,x@r", "SCHEMA_REGISTRY__URL"},
		{aivenBase + "value.converter=AvroConverter\nvalue.converter.bearer.auth.token=hush", "SCHEMA_REGISTRY__TOKEN"},
		{confluentBase + "auth.type=basic\nconnection.user=ann\nconnection.password=hush", "HTTP__AUTH__BASIC__PASSWORD"},
		{confluentBase + "sensitive.headers=X-Who:hush", "HTTP__HEADERS__X_WHO"},
		{cloudBase + "headers=X-Who:****************", "HTTP__HEADERS__X_WHO"},
		{v2Base + "auth.type=API_KEY\napi.key.value=hush", "HTTP__AUTH__API_KEY__VALUE"},
		{v2Base + "auth.type=API_KEY\napi.key.location=QUERY\napi.key.value=hush", "HTTP__URL"},
		{v2Base + "api1.http.request.parameters=token=hush", "HTTP__URL"},
		{v2Base + "api1.http.api.path=/{a}\napi1.http.path.parameters=${file:hush:all}", "HTTP__URL"},
		{v2Base + "api1.http.request.headers=X-Token:hush-${key}", "HTTP__HEADERS__X_TOKEN"},
		{aivenBase + "value.converter=AvroConverter\nvalue.converter.request.header.X-Token=hush", "SCHEMA_REGISTRY__HEADERS__X_TOKEN"},
		{confluentBase + "https.ssl.keystore.key=hush", "HTTP__TLS__KEY"},
	} {
		result := mustImport(t, tc.input)
		mustLoad(t, result)
		if strings.Contains(result.Config+result.Summary, "hush") || !strings.Contains(result.Summary, "RESEEK_CONNECTORS__C__"+tc.variable+"\n") {
			t.Errorf("%s gives:\n%s", tc.input, result.Config)
		}
	}
}

func TestWhatCouldLeakOrLoseDataIsLeftToTheUser(t *testing.T) {
	for _, tc := range []struct{ input, variable string }{
		{confluentBase + "behavior.on.null.values=delete", "ON_NULL"},
		{confluentBase + "behavior.on.null.values=delete\nhttp.api.url=https://h/rows?token=x", "ON_NULL"},
		{confluentBase + "behavior.on.null.values=delete\nhttp.api.url=https://h/rows\n" + withJSON + chainOf("ExtractField$Value field=after"), "ON_NULL"},
		{confluentBase + "behavior.on.null.values=delete\nhttp.api.url=https://h/rows\n" + chainOf("ExtractField$Key field=id"), "ON_NULL"},
		{aivenBase + "value.converter=com.example.DecryptingConverter", "MAPPING__CONVERTER"},
		{aivenBase + "value.converter=JsonConverter\nvalue.converter.schema.content={}", "MAPPING__CONVERTER"},
		{cloudBase + "input.data.format=JSON_SR", "MAPPING__CONVERTER"},
		{cloudBase + "input.data.format=XML", "MAPPING__CONVERTER"},
	} {
		result := mustImport(t, tc.input)
		mustLoad(t, result)
		others := slices.DeleteFunc(variablesFor(t, result), func(pair string) bool { return strings.Contains(pair, tc.variable+"=") })
		_, err := load(t, result, others)
		if err == nil || !strings.Contains(result.Summary, "RESEEK_CONNECTORS__C__"+tc.variable+"\n") {
			t.Errorf("%s gives:\n%s", tc.input, result.Config)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	result := mustImport(t, aivenBase+`name=a'$(b)\nadmin: {}\u2028log: {}\u001b[2J`)
	if loaded := mustLoad(t, result); len(loaded.Connectors) != 1 || loaded.Connectors[0].Name != "a-b-admin-log-2J" {
		t.Errorf("got %+v", loaded.Connectors)
	}
	if all := result.Config + result.Summary; display.Lines(all) != all || !strings.Contains(all, ` 'connect-a'\''$(b)\n`) {
		t.Errorf("the name is not escaped:\n%s", all)
	}
}

func TestTransformsAreLoudest(t *testing.T) {
	result := mustImport(t, aivenBase+"transforms=a\ntransforms.a.type=x.Mask\nother.thing=1")
	top, _, _ := strings.Cut(result.Config, "other.thing")
	if !strings.Contains(top, "TRANSFORMS ARE NOT CARRIED OVER") || !strings.Contains(top, "x.Mask") || !strings.Contains(result.Summary, "WARNING") {
		t.Errorf("got %s%s", result.Summary, result.Config)
	}
}

func TestRefusals(t *testing.T) {
	pair := func(a, b string) string {
		const rest = `,"connector.class":"HttpSink","topics":"t","http.url":"http://h"}`
		return "[{" + a + rest + ",{" + b + rest + "]"
	}
	for _, tc := range []struct{ input, want string }{
		{"\ufeff" + aivenBase + "a=hush\xfc", "save the file as UTF-8"},
		{"", "holds no connector"},
		{`{"error_code":404,"message":"hush"}`, "holds no connector"},
		{"// hush\n{\"connector.class\": \"HttpSink\"}", "other text before its JSON"},
		{`connector.class="HttpSink"`, "quotes around its values"},
		{"{\n\"a\": hush}", "not valid JSON at line 2"},
		{"connector.class: HttpSink\ntopics: t\ntopics: u\nhttp.url: \"http://hush\"", "no key is repeated"},
		{"```\nconnector.class: HttpSink\ntopics: t\nhttp.url: http://h # hush\n```", "not valid YAML"},
		{"kind: KafkaConnector\nspec:\u00a0hush\na: b", "line 2 has a no-break space"},
		{"kind: KafkaConnector\nspec: \"hush\n", "not valid YAML near line"},
		{"kind: KafkaConnector\nspec:\n  config:\n    a.b: {hush: 1}", "map as the value of a.b"},
		{aivenBase + `a=hush\u12`, "nor valid as .properties"},
		{"\x89PNG\x00\x00", "is not UTF-8 text"},
		{"{\x00}\x00", "nor UTF-16 with a byte order mark"},
		{aivenBase + `a=hush\ud83d`, "half of a character"},
		{strings.Repeat("#", maxBytes+1), "larger than 4 MiB"},
		{"#!/bin/sh\ncat <<END | http PUT hush\n{\"connector.class\": \"HttpSink\"}\nEND", "is a shell script"},
		{"curl \\\n -d @- hush <<END\n{\"connector.class\": \"HttpSink\"}\nEND", "is a shell script or a curl command"},
		{"\ufeffresource \"confluent_connector\" \"hush\" {\r\n}", "is Terraform"},
		{"kind: KafkaConnector\nspec:\n  {{- toYaml .Values.hush }}", "is a Helm template"},
		{v2Base + "apis.num=hush", "apis.num is not a whole number"},
		{v2Base + "api1.topics=other", "no API has a topic"},
		{v2Base + "api1.max.retries=hush", "api1.max.retries is not a whole number"},
		{v2Base + "http.api.base.url=", "http.api.base.url is not given"},
		{"connector.class=io.debezium.Other", "of class io.debezium.Other"},
		{aivenBase + "topics=", "topics is not given"},
		{aivenBase + "topics=a b", `topics: "a b" is not a valid topic name`},
		{aivenBase + "max.retries=hush", "max.retries is not a whole number"},
		{aivenBase + "http.headers.additional=X-Key:a,hush", "not a list of name:value"},
		{confluentBase + "headers=${file:hush:all}", "comes from a config provider"},
		{confluentBase + "auth.type=${env:hush}", "comes from a config provider"},
		{confluentBase + "auth.type=hush", "not one of none, basic, oauth2"},
		{pair(`"name":"a.b"`, `"name":"a-b"`), "--connector NAME"},
		{pair(`"name":"a","consumer.override.sasl.jaas.config":"hush1"`, `"name":"b","consumer.override.sasl.jaas.config":"hush2"`), "connect to Kafka differently"},
	} {
		_, err := Import(strings.NewReader(tc.input), "")
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%.200s\n got %v\nwant %s", tc.input, err, tc.want)
		}
	}
}

func TestProvidedTokenFieldCanBeSupplied(t *testing.T) {
	result := mustImport(t, aivenBase+"http.authorization.type=oauth2\noauth2.access.token.url=https://h/token\n"+
		"oauth2.client.authorization.mode=url\noauth2.request.client.id.property=${env:FIELD}")
	if got := mustLoad(t, result).Connectors[0].HTTP.Access.OAuth2.Fields.ClientID; got != "supplied" {
		t.Errorf("got %q:\n%s", got, result.Config)
	}
	others := slices.DeleteFunc(variablesFor(t, result), func(pair string) bool { return strings.Contains(pair, "__FIELDS__") })
	if _, err := load(t, result, others); err == nil {
		t.Error("it loads without the field's name")
	}
}

func TestJAASOption(t *testing.T) {
	for _, tc := range []struct{ option, want string }{
		{`awsProfileName="team a";`, "team a"},
		{`awsProfileName='team a' awsDebugCreds=true;`, "team a"},
		{`awsProfileName = team;`, "team"},
		{`awsDebugCreds=true;`, ""},
	} {
		if got := jaasOption("IAMLoginModule required "+tc.option, "awsProfileName"); got != tc.want {
			t.Errorf("%s gives %q, want %q", tc.option, got, tc.want)
		}
	}
}

func TestEveryFormatMayBeInLatin1(t *testing.T) {
	for _, input := range []string{
		"connector.class=X\nlabel=caf\xe9",
		"connector.class: X\nlabel: caf\xe9",
		"{\"connector.class\": \"X\", \"label\": \"caf\xe9\"}",
	} {
		sources, err := read(strings.NewReader(input))
		if err != nil || !strings.Contains(fmt.Sprint(sources), "café") {
			t.Errorf("%q gives %v, %v", input, sources, err)
		}
	}
}
