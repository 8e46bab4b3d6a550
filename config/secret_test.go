package config

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

func TestOnlyRevealShowsASecret(t *testing.T) {
	const text = "hunter2"
	s := NewSecret(text)
	if s.Reveal() != text || (Secret{}).Reveal() != "" {
		t.Errorf("Reveal gave %q, and %q for the zero Secret", s.Reveal(), Secret{}.Reveal())
	}
	if got := fmt.Sprint(s); got != redacted {
		t.Errorf("printed as %q", got)
	}
	for _, holder := range []any{s, &s, HTTP{URL: s, Headers: map[string]Secret{"A": s}}, struct{ unexported Secret }{s}} {
		var out strings.Builder
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%x", "%d"} {
			fmt.Fprintf(&out, verb, holder)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", holder)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", holder)
		if err := json.NewEncoder(&out).Encode(holder); err != nil {
			t.Fatal(err)
		}
		if got := out.String(); strings.Contains(got, text) || strings.Contains(got, hex.EncodeToString([]byte(text))) {
			t.Errorf("%T shows the secret: %s", holder, got)
		}
	}
}
