package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reseek/config"
)

const healthTimeout = 5 * time.Second

func newHealthCommand() *cobra.Command {
	var (
		path  string
		pid   uint32
		ready bool
	)
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Ask the instance on this host whether it is alive",
		Long: `Ask /healthz of the admin server that the settings name, and exit 0 if it answers
200. This is the health check for a container that has no shell.

With admin.listen set to off there is nothing to ask: the check passes, and --ready fails.`,
		Example: `  reseek health -c reseek.yaml --ready

  # In a container, whatever file its command names
  reseek health --pid 1`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			environ := os.Environ()
			if cmd.Flags().Changed("pid") {
				path, environ, err = settingsOfProcess(pid)
				if err != nil {
					return failed(err)
				}
			}
			cfg, err := config.LoadWith(config.Options{Path: path, Environ: environ, Secrets: config.NoSecrets})
			if err != nil {
				return badConfig(err)
			}
			answer, err := askHealth(cmd.Context(), cfg.Admin, ready)
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), answer)
			}
			return failed(err)
		},
	}
	addConfigFlag(cmd, &path)
	cmd.Flags().Uint32Var(&pid, "pid", 0, "use the file and variables of the reseek run with this process `ID` (Linux)")
	cmd.Flags().BoolVar(&ready, "ready", false, "ask /readyz: whether every connector is in its group and can use Kafka")
	cmd.MarkFlagsMutuallyExclusive("config", "pid")
	return cmd
}

// settingsOfProcess returns the config file and the variables that a `reseek run` was given.
// An image's health check is fixed, while its command, and so the file, is the user's choice.
func settingsOfProcess(pid uint32) (path string, environ []string, err error) {
	proc := filepath.Join("/proc", strconv.FormatUint(uint64(pid), 10))
	line, lineErr := os.ReadFile(filepath.Join(proc, "cmdline"))
	variables, variablesErr := os.ReadFile(filepath.Join(proc, "environ"))
	dir, dirErr := os.Readlink(filepath.Join(proc, "cwd"))
	for _, err := range []error{lineErr, variablesErr, dirErr} {
		if err != nil {
			return "", nil, fmt.Errorf("cannot inspect process %d: %w; name the config file with -c in place of --pid", pid, err)
		}
	}
	path, ok := configArgument(strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00"))
	if !ok {
		return "", nil, fmt.Errorf("process %d is not `reseek run`; name the config file with -c in place of --pid", pid)
	}
	// Relative paths, in the command and in variables, start where that process runs.
	return path, strings.FieldsFunc(string(variables), func(r rune) bool { return r == 0 }), os.Chdir(dir)
}

// configArgument returns the file that the command line of a `reseek run` names, if any.
func configArgument(line []string) (path string, ok bool) {
	// An init process, as from docker run --init, has the real command after "--".
	if i := slices.Index(line, "--"); i >= 0 && i+1 < len(line) {
		line = line[i+1:]
	}
	flags := newRunCommand().Flags()
	flags.SetOutput(io.Discard)
	if flags.Parse(line[1:]) != nil || !slices.Equal(flags.Args(), []string{"run"}) {
		return "", false
	}
	return flags.Lookup("config").Value.String(), true
}

func askHealth(ctx context.Context, settings config.Admin, ready bool) (answer string, err error) {
	host, port, _ := net.SplitHostPort(settings.Listen)
	switch {
	case settings.Listen == "" && ready:
		return "", errors.New("admin.listen is off, so readiness cannot be asked; give it an address")
	case settings.Listen == "":
		return "not checked: admin.listen is off", nil
	case strings.Trim(port, "0") == "":
		return "", errors.New("admin.listen has port 0, so the server cannot be found; give it a fixed port")
	case host == "" || net.ParseIP(host).IsUnspecified():
		host = "127.0.0.1"
	}
	probe := url.URL{Scheme: "http", Host: net.JoinHostPort(host, port), Path: "/healthz"}
	if ready {
		probe.Path = "/readyz"
	}
	if settings.TLS.IsSet() {
		probe.Scheme = "https"
	}

	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, probe.String(), nil)
	if err != nil {
		return "", err
	}
	// No proxy and no redirects. The certificate is not verified, since it names
	// the service and not this address, and the request holds no secret.
	transport := http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", fmt.Errorf("no answer from %s: %w; see whether reseek runs here with these settings", &probe, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 512)) // the status is enough if this fails
		return "", fmt.Errorf("%s answered %d %q", &probe, response.StatusCode, strings.TrimSpace(string(text)))
	}
	return "ok", nil
}
