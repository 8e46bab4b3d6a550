package importer

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestWhatIsNoSecretIsPrinted(t *testing.T) {
	for _, path := range []string{
		"/api/receiveOrderMessage", "/ordernotifications", "/v2alpha1/orders2024", "/oauth2callback", "/api/CreateCustomerInvoiceV2",
		"/webhooks/v1/orders/created", "/users/ann@example.com/inbox", "/services/data/v58.0/sobjects/Account", "/2015-03-31/functions/f/invocations",
		"/_bulk?pretty", "/in?countryCode=CH&author=ann&design=flat&partitionKey=eu&api-version=2024-01-01",
		"/?query=INSERT%20INTO%20default.events%20FORMAT%20JSONEachRow",
	} {
		if result := mustImport(t, aivenBase+"http.url=https://h"+path); !strings.Contains(result.Config, "https://h"+path) {
			t.Errorf("%s is withheld", path)
		}
	}
	for _, header := range []string{"X-Country-Code:CH", "X-Routing-Key:orders", "X-Author:ann", "X-Source:orderManagementService", "User-Agent:connect/3.7.0"} {
		if result := mustImport(t, aivenBase+"http.headers.additional="+header); !strings.Contains(result.Config, strings.Replace(header, ":", ": ", 1)) {
			t.Errorf("%s is withheld", header)
		}
	}
}

func TestNamesOfCredentials(t *testing.T) {
	for _, name := range []string{
		"Authorization", "X-Auth", "X-Api-Key", "apikey", "APIKey", "DD-API-KEY", "Ocp-Apim-Subscription-Key", "x-functions-key", "access_token", "accessCode",
		"client_secret", "Password", "pass", "sig", "X-Amz-Signature", "Cookie", "JSESSIONID", "code", "appid", "X-License", "p",
	} {
		if !isSecretName(name) {
			t.Errorf("%s is taken for an innocent name", name)
		}
	}
}

func TestGeneratedTokensAreWithheld(t *testing.T) {
	const digits, small, capitals = "0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	const tries, mostMissed = 2000, 10
	random := rand.New(rand.NewPCG(1, 2))
	for _, form := range []struct {
		alphabet string
		length   int
	}{
		{digits + "abcdef", 12}, {digits + "abcdef", 32}, {digits + small + capitals, 16}, {digits + small, 20}, {digits + capitals, 20},
		{small + capitals, 20}, {small, 24}, {digits + small + capitals + "-_", 32},
	} {
		missed := 0
		for range tries {
			token := make([]byte, form.length)
			for i := range token {
				token[i] = form.alphabet[random.IntN(len(form.alphabet))]
			}
			if !isSecretURL("https://h/in/" + string(token)) {
				missed++
			}
		}
		if missed > mostMissed {
			t.Errorf("%d of %d tokens of %d from %s would be printed", missed, tries, form.length, form.alphabet)
		}
	}
}
