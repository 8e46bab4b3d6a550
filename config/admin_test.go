package config

import (
	"strings"
	"testing"
)

func TestAdminToken(t *testing.T) {
	const token = "0123456789abcdef"
	want := defaults("orders")
	expect(t, want, "c.yaml", minimal+"admin:\n  token: "+token, "RESEEK_ADMIN__TOKEN=")
	want.Admin.Token = NewSecret(token)
	expect(t, want, "c.yaml", minimal, "RESEEK_ADMIN__TOKEN="+token)

	for _, bad := range []string{"hunter2", "hunter2 hunter2 hunter2", "hunter2-hunter2-hünter2"} {
		_, err := load(t, "c.yaml", minimal, "RESEEK_ADMIN__TOKEN="+bad)
		if err == nil || !strings.Contains(err.Error(), "16 or more") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want a remedy that does not show the token", bad, err)
		}
	}
}

func defaultAdmin() Admin { return Admin{Listen: "127.0.0.1:8480"} }

func TestReadTokenMustDifferFromTheToken(t *testing.T) {
	_, err := Load("", []string{
		"RESEEK_KAFKA__BROKERS=localhost", "RESEEK_CONNECTORS__ORDERS__TOPICS=orders", "RESEEK_CONNECTORS__ORDERS__HTTP__URL=http://localhost",
		"RESEEK_ADMIN__TOKEN=hush-0123456789abcdef", "RESEEK_ADMIN__READ_TOKEN=hush-0123456789abcdef",
	})
	if err == nil || !strings.Contains(err.Error(), "RESEEK_ADMIN__READ_TOKEN: is the same as admin.token") || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
}
