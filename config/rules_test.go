package config

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRulesKeepTheOrderOfTheFile(t *testing.T) {
	want := []Rule{
		{Name: "zebra", Statuses: []StatusRange{{409, 409}}, Body: "exists", Action: RuleDelivered},
		{Name: "mole", When: ".bad", Action: RuleDrop},
		{Name: "ant", Statuses: []StatusRange{{400, 410}, {500, 599}}, Action: RuleHold},
	}
	for name, content := range map[string]string{
		"lines.yaml": withHTTP(`url: 'http://localhost/', rules: {
      zebra: {status: 409, body: exists, action: delivered},
      mole: {when: .bad, action: drop},
      ant: {status: [400-410, 5XX], action: hold}}`),
		"lines.json": `{"kafka":{"brokers":["localhost:9092"]},"connectors":{"orders":{"topics":["orders"],"http":{"url":"http://localhost/","rules":{` +
			`"zebra":{"status":409,"body":"exists","action":"delivered"},
"mole":{"when":".bad","action":"drop"},
"ant":{"status":["400-410","5xx"],"action":"hold"}}}}}}`,
	} {
		got, err := load(t, name, content)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got.Connectors[0].HTTP.Rules); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestRulesThatCannotWorkAreRefused(t *testing.T) {
	for members, want := range map[string]string{
		`rules: {a: {action: drop}}`:                                                              "would apply to every answer",
		`rules: {a: {status: 409}}`:                                                               "rules.a.action: is required",
		`rules: {a: {status: 6xx, action: drop}}`:                                                 "is not a status",
		`rules: {a: {status: 504-500, action: drop}}`:                                             "runs backwards",
		`rules: {a: {body: '(', action: drop}}`:                                                   "is not a regular expression",
		`rules: {a: {when: '.a ==', action: drop}}`:                                               "is not a jq expression",
		"rules: {a: {status: 4xx, action: drop},\n      b: {status: 409, body: x, action: hold}}": "rules.b.status: is never reached",
		`rules: {a: {status: 409, action: drop}}, max_answer_bytes: 2MiB`:                         "has no effect unless",
		`batch: {results: .items}`:                                                                "has no effect without batches",
	} {
		t.Run(members, func(t *testing.T) {
			expectOnly(t, refusal(t, "c.yaml", withHTTP("url: 'http://localhost/', "+members)), want)
		})
	}
}

func TestRulesOnOneLineKeepTheirOrder(t *testing.T) {
	got, err := load(t, "c.yaml", minimal+"      rules: {b: {status: 409, action: hold}, a: {status: 4xx, action: drop}}")
	if err != nil || got.Connectors[0].HTTP.Rules[0].Name != "b" {
		t.Errorf("got %+v, %v; want b first", got, err)
	}
}
