package interop

import (
	"os/exec"
	"testing"
	"time"

	"reseek/test/internal/child"
	"reseek/test/internal/maven"
)

const (
	apicurio2 = "2.6.13.Final"
	apicurio3 = "3.1.7" // of the serializers only: Maven has no archive of that server

	javaLimit = 3 * time.Minute
)

// startApicurio runs an empty Apicurio Registry until the test ends, and returns its URL.
func startApicurio(t *testing.T) string {
	t.Helper()
	archive, err := maven.File("io.apicurio:apicurio-registry-app:" + apicurio2 + ":tar.gz:all")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := child.Run(exec.Command("tar", "-xzf", archive, "-C", dir), javaLimit); err != nil {
		t.Fatal(err)
	}
	addr, number := reserveAddress(t)
	server := quickJava("-Dquarkus.http.host=127.0.0.1", "-Dquarkus.http.port="+number, "-Djava.io.tmpdir="+dir,
		"-jar", "apicurio-registry-app-"+apicurio2+"-runner.jar")
	server.Dir = dir
	url := "http://" + addr
	startServer(t, server, func() bool { return answersOK(url + "/apis/ccompat/v7/subjects") })
	return url
}
