package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/maven"
	"reseek/test/internal/scenario"
)

const openSearchVersion = "2.19.6"

// startOpenSearch runs one empty node until the test ends, and returns its URL.
func startOpenSearch(t *testing.T) string {
	t.Helper()
	classpath, err := maven.Classpath("org.opensearch:opensearch:"+openSearchVersion, "org.opensearch.plugin:transport-netty4-client:"+openSearchVersion,
		"org.apache.logging.log4j:log4j-core:2.25.4", "org.locationtech.jts:jts-core:1.15.0", "org.locationtech.spatial4j:spatial4j:0.7")
	must(t, err)
	addr, number := reserveAddress(t)
	url := "http://" + addr
	server := quickJava("-cp", classpath, "testdata/opensearch/Server.java", t.TempDir(), number)
	startServer(t, server, func() bool { return answersOK(url + "/_cluster/health?wait_for_status=green") })
	return url
}

type product struct {
	Name  string
	Price int
}

func indexedProducts(t *testing.T, url string) map[string]product {
	t.Helper()
	ask(t, http.MethodPost, url+"/products/_refresh", "")
	var answer struct {
		Hits struct {
			Hits []struct {
				ID     string  `json:"_id"`
				Source product `json:"_source"`
			}
		}
	}
	must(t, json.Unmarshal([]byte(ask(t, http.MethodGet, url+"/products/_search?size=10000", "")), &answer))
	products := map[string]product{}
	for _, hit := range answer.Hits.Hits {
		products[hit.ID] = hit.Source
	}
	return products
}

func TestTheOpenSearchRecipeIndexesAndDeletes(t *testing.T) {
	t.Parallel()
	url := startOpenSearch(t)
	for name, env := range map[string][]string{
		"as written": nil,
		"in order":   {"RESEEK_CONNECTORS__PRODUCTS__HTTP__BATCH__IN_ORDER=true"},
	} {
		t.Run(name, func(t *testing.T) {
			ask(t, http.MethodPut, url+"/products", `{"mappings":{"properties":{"price":{"type":"integer"}}}}`)
			defer ask(t, http.MethodDelete, url+"/products", "")
			s := scenario.New(t, scenario.Alone(), scenario.Partitions(3))
			var records []*kgo.Record
			add := func(key, value string) { records = append(records, keyed(s, key, value)) }
			const (
				badPrice  = `{"name":"tea","price":"cheap"}`
				longKey   = `{"name":"with a key that fails the whole request"}`
				noKey     = `{"name":"with no key"}`
				binaryKey = `{"name":"with a key that JSON would merge with others"}`
				notJSON   = "{\"index\":{\"_id\":\"forged\"}}\n{\"name\":\"forged\"}"
				oddKey    = "a/b ü?\"\n"
				oddDelete = "d/e f?#"
			)
			want := map[string]product{}
			for price := range 3 {
				for i, key := range scenario.Names("p%d", 400) {
					add(key, fmt.Sprintf("{\n  \"name\": %q,\n  \"price\": %d\n}", key, price))
					want[key] = product{Name: key, Price: price}
					if price == 1 && i == 200 {
						add(key, badPrice)
						add(strings.Repeat("k", 600), longKey)
						add("\x00\x00\x00\x80", binaryKey)
						add("p7", notJSON)
						records = append(records, &kgo.Record{Value: []byte(noKey)})
					}
				}
			}
			add("p1", `{"deleted":true}`)
			add("p2", "")
			delete(want, "p1")
			delete(want, "p2")
			add("never there", `{"deleted":true}`)
			add("nor this", "")
			add("p3", "")
			add("p3", `{"name":"back","price":9}`)
			want["p3"] = product{Name: "back", Price: 9}
			add(oddKey, `{"name":"two\nlines"}`)
			want[oddKey] = product{Name: "two\nlines"}
			add(oddDelete, `{"name":"soon gone"}`)
			add(oddDelete, "")
			s.ProduceRecords(records...)

			s.StartRecipe(examples+"opensearch.yaml", "products", url, env...)
			s.AwaitFinished()
			expect.Equal(t, "the index", indexedProducts(t, url), want)
			s.ExpectDeadLetters(map[string]string{
				badPrice:  `^rejected: .*failed to parse field \[price\]`,
				longKey:   "^rejected: .*action_request_validation_exception",
				noKey:     "^invalid: .*the key is missing",
				binaryKey: "^invalid: .*is not text",
				notJSON:   "^invalid: ",
			})
		})
	}
}
