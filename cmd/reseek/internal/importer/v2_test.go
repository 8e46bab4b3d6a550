package importer

import (
	"os"
	"strings"
	"testing"
)

const (
	v2Base    = "name=c\nconnector.class=io.confluent.connect.http.sink.GenericHttpSinkConnector\ntopics=t\nhttp.api.base.url=https://h\n"
	cloudBase = "name=c\nconnector.class=HttpSink\ntopics=t\nhttp.api.url=https://h/\ninput.data.format=JSON\n"
)

func TestV2GivesAConnectorForEachAPI(t *testing.T) {
	input, err := os.ReadFile("testdata/cloud-v2.json")
	if err != nil {
		t.Fatal(err)
	}
	result := mustImport(t, string(input))
	loaded := mustLoad(t, result)
	wants := map[string][]string{
		"shop-api1": {"topics=[orders] PUT https://shop.example.com/v1/orders/{value.order.id}?from={topic}&mode=a%20b ",
			"attempts=6 wait=3s-10m0s exhausted=hold rejected=dead_letter null=skip batch=1,", "headers=map[X-Key:<filled> X-Who:supplied] ", `mapping="" decode=false,true `},
		"shop-api2": {"topics=[refunds] POST https://shop.example.com/v1/refunds ", "attempts=2 wait=3s-3s ", "batch=20,json_array headers=map[] "},
		"shop-api3": {"topics=[leads] DELETE https://shop.example.com/v1/leads/{key} ", `mapping="\"\"" `},
	}
	if len(loaded.Connectors) != len(wants) {
		t.Fatalf("got %d connectors:\n%s", len(loaded.Connectors), result.Config)
	}
	for _, c := range loaded.Connectors {
		if wants[c.Name] == nil || !strings.Contains(result.Config, "--connector "+c.Name+" connect-CONNECTOR_ID\n") {
			t.Errorf("%s is unexpected, or has no step to copy its offsets", c.Name)
		}
		for _, want := range wants[c.Name] {
			if got := describe(&c); !strings.Contains(got, want) {
				t.Errorf("%s\n got %s\nwant %s", c.Name, got, want)
			}
		}
	}
	if k := loaded.Kafka; k.SASL.Mechanism != "PLAIN" || k.Brokers[0] != "pkc-1.example.com:9092" {
		t.Errorf("got the brokers %v and the mechanism %q", k.Brokers, k.SASL.Mechanism)
	}
}

func TestAuthorizationHeaderIsKeptBesideAnAPIKey(t *testing.T) {
	result := mustImport(t, v2Base+"auth.type=API_KEY\napi.key.value=hush\napi1.http.request.headers=Authorization:hush|X-API-KEY:hush")
	target := mustLoad(t, result).Connectors[0].HTTP
	if len(target.Headers) != 1 || !target.Headers["Authorization"].IsSet() || !target.Access.APIKey.IsSet() {
		t.Errorf("got:\n%s", result.Config)
	}
}

func TestWithheldDeleteURLAsksForTheKey(t *testing.T) {
	for _, url := range []string{"${file:secrets:url}", "https://ann:hush@h/rows"} {
		result := mustImport(t, v2Base+"api1.http.request.method=DELETE\nhttp.api.base.url="+url)
		if !strings.Contains(result.Config, "end its path with /{key}") {
			t.Errorf("%s gives:\n%s", url, result.Config)
		}
	}
}

func TestV2ReadsOnlyTopicsThatMatchItsRegex(t *testing.T) {
	result := mustImport(t, v2Base+"topics=\ntopics.regex=orders-.*\napi1.topics=orders-eu,old-orders-eu")
	if got := describe(&mustLoad(t, result).Connectors[0]); !strings.Contains(got, "topics=[orders-eu] ") {
		t.Errorf("got %s", got)
	}
}
