package awsauth

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"reseek/config"
)

// unambiguousQuery escapes the two characters that readers of a query disagree on.
var unambiguousQuery = strings.NewReplacer("+", "%20", ";", "%3B")

// newSigner is called for each signature. A signer caches its derived key by the access key's ID. If it saw a new ID
// with the old secret during a rotation, it would sign wrongly until midnight.
func newSigner() *v4.Signer { return v4.NewSigner() }

// Sign adds a SigV4 signature to request, whose header and URL it changes. An error holds nothing of the request.
//
// Of the headers it covers only Host, Content-Type and X-Amz-*, since a proxy may rewrite others, such as traceparent.
func (c Credentials) Sign(request *http.Request, body []byte, service string, now time.Time) error {
	request.URL.RawQuery = unambiguousQuery.Replace(request.URL.RawQuery)
	if _, err := url.ParseQuery(request.URL.RawQuery); err != nil { // the signer would leave out what it cannot read
		return errors.New("the URL's query has a % that starts no escape, so it cannot be signed; write it as %25")
	}
	digest := sha256.Sum256(body)
	bodyHash := hex.EncodeToString(digest[:])
	request.Header.Set(config.AmzContentSHA256, bodyHash) // OpenSearch Serverless asks for it

	signed := &http.Request{Method: request.Method, URL: canonicalURL(request.URL), Host: cmp.Or(request.Host, request.URL.Host), Header: http.Header{}}
	for name, values := range request.Header {
		if name == "Content-Type" || strings.HasPrefix(name, "X-Amz-") {
			signed.Header[name] = values
		}
	}
	if err := newSigner().SignHTTP(request.Context(), c.forSDK(), signed, bodyHash, service, c.Region, now); err != nil {
		return errors.New("the request cannot be signed")
	}
	maps.Copy(request.Header, signed.Header)
	request.Host = signed.Host // the signer drops a port that is the default
	return nil
}

// canonicalURL returns a copy whose path has no empty or dot segments. AWS removes those before it verifies, and the signer does not.
func canonicalURL(sent *url.URL) *url.URL {
	canonical := *sent
	escaped := sent.EscapedPath()
	canonical.RawPath = path.Clean("/" + escaped)
	if strings.HasSuffix(escaped, "/") && canonical.RawPath != "/" {
		canonical.RawPath += "/"
	}
	canonical.Path, _ = url.PathUnescape(canonical.RawPath) // its segments are those of an escaped path
	return &canonical
}
