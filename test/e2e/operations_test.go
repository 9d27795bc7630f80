package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"commprof/test/rig"
)

const fetchScript = `import http.client, socket, ssl, sys
place, path, credential = sys.argv[1:]
connection = http.client.HTTPConnection("head" if place[0] == "/" else place)
if place.endswith(":6830"):
    connection = http.client.HTTPSConnection(place, context=ssl.create_default_context(cafile="/etc/commprof/server.pem"))
if place[0] == "/":
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(place)
connection.request("GET", path, headers={"Authorization": credential})
answer = connection.getresponse()
print(answer.status, answer.read().decode(errors="replace"))`

// fetchAs asks a HOST:PORT or a socket. The status is empty if nothing answers.
func (c cluster) fetchAs(node, place, path, credential string) (body, status string) {
	status, body, _ = strings.Cut(c.on(node, "/usr/bin/python3", "-c", fetchScript, place, path, credential).Stdout, " ")
	return body, status
}

func (c cluster) waitForAnswer(place, path, wantStatus, want string) (body string) {
	c.t.Helper()
	c.eventually(place+path+" answers "+wantStatus+" and "+want, func() bool {
		var status string
		body, status = c.fetchAs("head", place, path, "")
		return status == wantStatus && strings.Contains(body, want)
	})
	return body
}

func operations(c cluster) {
	const server, collector = "head:9830", "node1:9831"
	if body, status := c.fetchAs("head", "head:6830", "/metrics", ""); status != "404" {
		c.t.Errorf("metrics that nobody turned on gave %s %s", status, body)
	}
	c.editSettings("$a [log]\\nformat = 'json'\\n[metrics]\\nserver_listen = ':9830'\\ncollector_listen = ':9831'")
	c.restart("server")
	c.restart("collector")
	for _, place := range []string{server, collector, "head:6830", "/run/commprof-server/api.sock"} {
		c.waitForAnswer(place, "/healthz", "200", "ok")
	}
	rig.CheckContains(c.t, c.onNode("node1", "ss -Hltn 'sport = :9831'"), "198.18.0.11:9831")
	metrics := c.waitForAnswer(server, "/metrics", "200", `commprof_runs{mail="sent"} 4`) +
		c.waitForAnswer(collector, "/metrics", "200", "commprof_spool_files 0")
	if strings.Contains(metrics, "user1") || strings.Contains(metrics, "physics") ||
		!strings.Contains(metrics, "commprof_pending_parts 0") {
		c.t.Errorf("the metrics are:\n%s", metrics)
	}

	restore := c.without("db")
	c.waitForAnswer(server, "/healthz", "503", "the database does not answer")
	c.must("srun", flag, "--nodelist=node1", "true")
	c.waitForAnswer(collector, "/metrics", "200", "commprof_spool_oldest_seconds")
	c.eventually("a part is in the spool", func() bool { return strings.Contains(c.onNode("node1", "ls /run/commprof-spool"), ".part") })
	c.onNode("node1", "touch -d '1 hour ago' /run/commprof-spool/*.part")
	c.waitForAnswer(collector, "/healthz", "503", "has waited for 60 minutes")
	restore()
	c.waitForAnswer(collector, "/healthz", "200", "ok")
	c.waitForAnswer(server, "/healthz", "200", "ok")

	c.strike("freeze", "db")
	c.waitForAnswer("head:6830", "/healthz", "503", "the database does not answer")
	for service, log := range map[string]string{"server": "server-head.log", "collector": "collector-node1.log"} {
		c.shell.Must(ctl(), "stop", service)
		content, _ := os.ReadFile(filepath.Join(c.folder, "log", log))
		_, last, _ := strings.Cut(string(content), "\n{")
		var entry struct{ Time, Level, Msg string }
		for line := range strings.Lines("{" + last) {
			if err := json.Unmarshal([]byte(line), &entry); err != nil {
				c.t.Errorf("the %s logged %q", service, line)
			}
		}
		if entry.Msg != "stopped" {
			c.t.Errorf("while the database hung, the %s ended with %+v", service, entry)
		}
	}
	if left := c.must("ls", "/run/commprof-server"); left != "" {
		c.t.Errorf("the server left %s", left)
	}
}
