package install

import (
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"reseek/config"
	"reseek/test/internal/pki"
)

const examples = checkout + "/docs/deploy"

func coversTheDrain(t *testing.T, grace time.Duration, cfg *config.Config) {
	t.Helper()
	for _, c := range cfg.Connectors {
		if grace < c.DrainTimeout+stopMargin {
			t.Errorf("a grace period of %s cuts short a drain of %s", grace, c.DrainTimeout)
		}
	}
}

// loadIn loads the config that a container's arguments name, from the files mounted under root.
func loadIn(t *testing.T, root string, args []string) *config.Config {
	t.Helper()
	cfg, err := config.Load(filepath.Join(root, find(t, strings.Join(args, " "), `^run -c (/\S+)$`)), nil)
	check(t, err)
	return cfg
}

func TestTheComposeExample(t *testing.T) {
	var compose struct {
		Services map[string]struct {
			Command, Volumes []string
			Grace            time.Duration `yaml:"stop_grace_period"`
			Environment      map[string]string
		}
	}
	check(t, yaml.Unmarshal([]byte(read(t, examples, "compose/compose.yaml")), &compose))
	reseek := compose.Services["reseek"]
	root := t.TempDir()
	for _, volume := range reseek.Volumes {
		part := strings.Split(volume, ":")
		write(t, filepath.Join(root, part[1]), read(t, examples, "compose", part[0]))
	}
	cfg := loadIn(t, root, reseek.Command)
	coversTheDrain(t, reseek.Grace, cfg)
	contains(t, "Kafka's listeners", compose.Services["kafka"].Environment["KAFKA_ADVERTISED_LISTENERS"], "//"+cfg.Kafka.Brokers[0])
}

type pod struct {
	GraceSeconds   int         `yaml:"terminationGracePeriodSeconds"`
	InitContainers []container `yaml:"initContainers"`
	Containers     []container
	Volumes        []struct {
		Name      string
		ConfigMap struct{ Name string } `yaml:"configMap"`
		Secret    struct {
			Name string `yaml:"secretName"`
		}
	}
}

type container struct {
	Name  string
	Args  []string
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Startup   probe `yaml:"startupProbe"`
	Liveness  probe `yaml:"livenessProbe"`
	Readiness probe `yaml:"readinessProbe"`
}

type probe struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

func TestTheKubernetesExamples(t *testing.T) {
	for _, tc := range []struct {
		name    string
		appStop time.Duration // which comes out of the same grace period
		probes  [3]string     // of startup, liveness and readiness
	}{
		{"deployment.yaml", 0, [3]string{"", "/healthz", "/readyz"}},
		{"sidecar.yaml", 30 * time.Second, [3]string{"/healthz", "/healthz", ""}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			pod, files := readManifest(t, read(t, examples, "kubernetes", tc.name))
			reseek := slices.Concat(pod.InitContainers, pod.Containers)[0]
			root := t.TempDir()
			for _, mount := range reseek.Mounts {
				for name, text := range files[mount.Name] {
					write(t, filepath.Join(root, mount.Path, name), text)
				}
			}
			cfg := loadIn(t, root, reseek.Args)
			coversTheDrain(t, time.Duration(pod.GraceSeconds)*time.Second-tc.appStop, cfg)

			addresses := map[string]string{}
			for _, port := range reseek.Ports {
				addresses[port.Name] = ":" + strconv.Itoa(port.Number)
			}
			for i, p := range []probe{reseek.Startup, reseek.Liveness, reseek.Readiness} {
				if p.Get.Path != tc.probes[i] || p.Get.Path != "" && addresses[p.Get.Port] != cfg.Admin.Listen {
					t.Errorf("a probe asks %+v, want %q at %s", p.Get, tc.probes[i], cfg.Admin.Listen)
				}
			}
		})
	}
}

// readManifest returns the Deployment's pod, and the files in each of its volumes.
// The Secret is made as the comment at the top of the manifest says.
func readManifest(t *testing.T, text string) (p pod, files map[string]map[string]string) {
	configMaps := map[string]map[string]string{}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var object struct {
			Kind     string
			Metadata struct{ Name string }
			Data     map[string]string
			Spec     struct{ Template struct{ Spec pod } }
		}
		err := documents.Decode(&object)
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		switch object.Kind {
		case "ConfigMap":
			configMaps[object.Metadata.Name] = object.Data
		case "Deployment":
			p = object.Spec.Template.Spec
		}
	}
	secret := map[string]string{}
	for _, match := range regexp.MustCompile(`--from-file=(\S+)`).FindAllStringSubmatch(text, -1) {
		secret[match[1]] = map[string]string{".pem": pki.NewAuthority("ours").Cert, ".txt": "sixteen-letters-or-more"}[filepath.Ext(match[1])]
	}
	files = map[string]map[string]string{}
	for _, volume := range p.Volumes {
		files[volume.Name] = configMaps[volume.ConfigMap.Name]
		if volume.Secret.Name == find(t, text, `create secret generic (\S+)`) {
			files[volume.Name] = secret
		}
	}
	return p, files
}
