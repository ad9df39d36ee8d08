package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"credence/internal/sharedtest"

	. "credence/internal/site/sitetest"
)

func findProgram(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		sharedtest.Skip(t, "no "+name+" on PATH")
	}
	return path
}

// fromManual returns the first group of a pattern in the lab's manual.
func fromManual(t *testing.T, pattern string) string {
	match := regexp.MustCompile(pattern).FindSubmatch(must(os.ReadFile(filepath.Join(sharedtest.Repository(), "docs", "running-a-lab.md"))))
	if match == nil {
		t.Fatalf("the manual has no %s", pattern)
	}
	return string(match[1])
}

// nginxPatience stands for nginx's 60 s, as the limit of a kilobyte does for its megabyte.
const nginxPatience = 200 * time.Millisecond

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
	client_max_body_size 1k; client_body_timeout %[1]v; proxy_read_timeout %[1]v; proxy_send_timeout %[1]v;
	server { listen %[2]s; %[3]s }
}`

// behindNginx starts a server and the manual's proxy, and returns the server as seen through that.
func behindNginx(t *testing.T) *server {
	nginx := findProgram(t, "nginx")
	s := startServer(t, strings.Fields(fromManual(t, "Start the server with `(--base-path[^`]+)`"))...)
	block := strings.Replace(fromManual(t, "(?s)```nginx\n(.+?)```"), fromManual(t, `proxy_pass http://(\S+);`), s.Addr, 1)
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	addr := free.Addr().String()
	free.Close()
	config := WriteFile(t, "nginx.conf", fmt.Sprintf(nginxConfig, nginxPatience, addr, block))
	process := exec.CommandContext(t.Context(), nginx, "-p", filepath.Dir(config), "-c", config)
	process.Stderr = t.Output()
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = process.Wait() })
	Eventually(t, "nginx", func() bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	})
	s.ReachAt(strings.Replace(s.Link, s.Addr, addr, 1))
	return s
}

func TestNginxCarriesLivePagesAndAQuietSensor(t *testing.T) {
	t.Parallel()
	s := behindNginx(t)
	b := signIn(t, s)
	b.open(s.Base + "graphs")
	b.click("#stuxnet")
	b.click(`.tabs a[href$="/watch"]`)
	b.see(watchedGraph)

	sensor, receipt := s.Stream(PostAlerts)
	must(io.WriteString(sensor, EveLine))
	b.read("#counts", "1 alert")
	time.Sleep(5 * nginxPatience)
	must(io.WriteString(sensor, EveLine))
	sensor.Close()
	WantText(t, (<-receipt).Body, `"alerts":2`)
	b.read("#counts", "2 alerts")
}

func TestCurlMovesABundleThroughNginx(t *testing.T) {
	t.Parallel()
	findProgram(t, "curl")
	s := behindNginx(t)
	id := s.Finish(QuickSweep)
	// With --data-binary, curl reads the file into memory, and gives up at 1 GB.
	script := exec.CommandContext(t.Context(), "sh", "-ec", `
		curl -H "Authorization: Bearer $TOKEN" -o run.zip "$SITE/api/v1/experiments/$ID/bundle.zip"
		curl -H "Authorization: Bearer $TOKEN" -X POST -T run.zip "$SITE/api/v1/bundles"`)
	script.Dir = t.TempDir()
	script.Env = []string{"PATH=" + os.Getenv("PATH"), "TOKEN=" + OwnerToken, "SITE=" + strings.TrimSuffix(s.Base, "/"), "ID=" + id}
	WantText(t, string(must(script.Output())), `"status":"done"`, `"url":"`+s.Base+"runs/")
}
