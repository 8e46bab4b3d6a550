package registry

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config"
)

func TestTheLengthOfTopLevelBytes(t *testing.T) {
	const (
		money      = `{"type":"bytes","logicalType":"decimal","precision":4,"scale":2}`
		bigDecimal = `{"type":"bytes","logicalType":"big-decimal"}`
		apicurio   = "/apis/ccompat/v7"
	)
	for _, tc := range []struct {
		name, path          string
		format              config.WireFormat
		schema, bytes, want string
	}{
		{"no length fits", "", "", money, "\x03\x9a", "9.22"},
		{"no length fits", apicurio, "", money, "\x03\x9a", "9.22"},
		{"too many digits without a length", "", "", money, "\x04\x02\x9a", "6.66"},
		{"too many digits without a length", apicurio, "", money, "\x04\x02\x9a", "6.66"},
		{"zero", apicurio, "", money, "\x00", "0.00"},
		{"a big-decimal with a length", "", "", bigDecimal, sized(sized("\x7b") + long(1)), "12.3"},
		{"a big-decimal with none", apicurio, "", bigDecimal, sized("\x7b") + long(1), "12.3"},
		{"plain bytes", apicurio, "", `"bytes"`, "\x02\x9a", `"Apo="`},

		{"both fit", "", "", money, "\x02\x9a", "6.66"},
		{"both fit", apicurio, "", money, "\x02\x9a", "invalid: set schema_registry.wire_format"},
		{"both fit", apicurio, "confluent", money, "\x02\x9a", "6.66"},
		{"both fit", "", "confluent_with_length", money, "\x02\x9a", "-1.02"},
		{"the setting comes before the precision", "", "confluent", money, "\x04\x02\x9a", "2628.10"},
		{"the length is missing", "", "confluent_with_length", money, "\x03\x9a", "invalid: do not match"},
	} {
		settings, _ := serve(t, http.StripPrefix(tc.path, holding(sr.Schema{Schema: tc.schema})).ServeHTTP)
		settings.URL = config.NewSecret(settings.URL.Reveal() + tc.path)
		settings.WireFormat = tc.format
		d := open(t, settings)
		name := fmt.Sprintf("%s, at %q with wire_format %q", tc.name, tc.path, tc.format)
		expect(t, name, outcome(t, d, frame(1, tc.bytes)), tc.want)
		if tc.schema == money {
			inHeader := recordWith("\x02\x9a", confluentHeader, string(frame(1, "")))
			expect(t, name+", by Confluent's header", outcomeOf(t, d, inHeader, config.ValuePart), "6.66")
		}
	}
}
