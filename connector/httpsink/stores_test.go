package httpsink

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

func TestMutualTLSWithStoresThatKeytoolMade(t *testing.T) {
	dir, _ := filepath.Abs("../../config/internal/keystore/testdata")
	pair, pairErr := tls.LoadX509KeyPair(dir+"/client.pem", dir+"/client.key")
	root, rootErr := os.ReadFile(dir + "/root.pem")
	if pairErr != nil || rootErr != nil {
		t.Fatal(pairErr, rootErr)
	}
	target := unstartedTarget(t, func(http.ResponseWriter, *http.Request) {})
	target.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	target.TLS.ClientCAs.AppendCertsFromPEM(root)
	target.StartTLS()
	for _, kind := range []string{"jks", "p12"} {
		s := newSinkWithFiles(t, fmt.Sprintf("url: '%s', tls: {truststore_file: '%s/trust.%s', truststore_password: store-hush, "+
			"keystore_file: '%[2]s/keytool.%[3]s', keystore_password: store-hush}", target.URL, dir, kind))
		wantOutcome(t, deliver(t, s.Sink, order()), delivered)
	}
}
