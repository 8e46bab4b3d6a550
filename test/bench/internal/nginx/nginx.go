// Package nginx runs a private nginx on loopback, with limit_req in front of a target.
package nginx

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"reseek/test/internal/child"
	"reseek/test/internal/port"
)

// ErrNotInstalled is returned by Find.
var ErrNotInstalled = errors.New("nginx is not installed")

// Every path is under the prefix. With no master there is one process, so killing it leaves no worker behind.
const configLayout = `daemon off;
master_process off;
pid nginx.pid;
lock_file nginx.lock;
error_log stderr crit;
events { worker_connections 1024; }
http {
	client_body_temp_path body;
	proxy_temp_path proxy;
	fastcgi_temp_path fastcgi;
	scgi_temp_path scgi;
	uwsgi_temp_path uwsgi;
	log_format outcome '$msec $limit_req_status';
	access_log access.log outcome;
	limit_req_zone $binary_remote_addr zone=quota:1m rate=%dr/s;
	upstream target { server %s; keepalive 64; }
	server {
		listen %s;
		location / {
			limit_req zone=quota burst=%d nodelay;
			proxy_pass http://target;
			proxy_http_version 1.1;
			proxy_set_header Connection "";
		}
	}
}
`

// Server is a running nginx.
type Server struct {
	URL     string
	prefix  string
	port    *port.Port
	process *child.Process
}

// Find returns the path of nginx, which Debian keeps off an ordinary user's PATH.
func Find() (string, error) {
	for _, name := range []string{"nginx", "/usr/sbin/nginx"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNotInstalled
}

// Start runs nginx in the empty directory prefix, before the target at an address, and waits until it listens.
func Start(prefix, target string, perSecond, burst int, log *os.File) (*Server, error) {
	binary, err := Find()
	if err != nil {
		return nil, err
	}
	listen, err := port.Reserve()
	if err != nil {
		return nil, err
	}
	s := &Server{URL: "http://" + listen.Addr, prefix: prefix, port: listen}
	config := fmt.Sprintf(configLayout, perSecond, target, listen.Addr, burst)
	err = s.launch(binary, config, log)
	if err != nil {
		s.Close()
		return nil, fmt.Errorf("start nginx: %w", err)
	}
	return s, nil
}

func (s *Server) launch(binary, config string, log *os.File) error {
	configPath := filepath.Join(s.prefix, "nginx.conf")
	err := os.WriteFile(configPath, []byte(config), 0o644)
	if err != nil {
		return err
	}
	cmd := exec.Command(binary, "-p", s.prefix, "-c", configPath)
	cmd.Stderr = log
	s.process, err = child.Start(cmd)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(time.Minute)
	for {
		conn, err := net.Dial("tcp", s.port.Addr)
		if err == nil {
			return conn.Close()
		}
		ended := s.process.Wait(20 * time.Millisecond)
		if ended || time.Now().After(deadline) {
			return fmt.Errorf("%w; see %s", err, log.Name())
		}
	}
}

// Refusals returns when limit_req has refused a request, which the target behind it cannot know.
func (s *Server) Refusals() ([]time.Time, error) {
	if state := s.process.State(); state != nil {
		return nil, fmt.Errorf("nginx ended by itself with %s", state)
	}
	text, err := os.ReadFile(filepath.Join(s.prefix, "access.log"))
	if err != nil {
		return nil, err
	}
	var refusals []time.Time
	for line := range strings.Lines(string(text)) {
		stamp, refused := strings.CutSuffix(line, " REJECTED\n")
		if !refused {
			continue
		}
		sinceEpoch, err := time.ParseDuration(stamp + "s")
		if err != nil {
			return nil, fmt.Errorf("read nginx's access log: %w", err)
		}
		refusals = append(refusals, time.Unix(0, 0).Add(sinceEpoch))
	}
	return refusals, nil
}

// Close ends nginx.
func (s *Server) Close() {
	if s.process != nil {
		s.process.Kill()
	}
	s.port.Release()
}
