//go:build interop

package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	. "patchbay/internal/test/kit"
	testmodel "patchbay/internal/test/model"
)

// controlPostgres runs pg_ctl on the server at an address from Postgres, as the account that owns it.
func controlPostgres(t *testing.T, address string, args ...string) {
	_, dir, _ := strings.Cut(address, "host=")
	options := []string{"-D", dir + "/data", "-l", dir + "/log", "-o", "-c listen_addresses= -k " + dir}
	cmd := exec.Command("pg_ctl", append(args, options...)...)
	cmd.Dir = dir
	var owner syscall.Stat_t
	Must(t, syscall.Stat(dir, &owner))
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}
	}
	Must(t, cmd.Run())
}

func TestInteropReadinessFollowsPostgreSQL(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.agent("")
	store := Postgres(t)
	a := m.serve("--store", store)
	thread := a.thread()
	a.awaitReadiness(http.StatusOK)

	controlPostgres(t, store, "stop", "-m", "fast")
	a.awaitReadiness(http.StatusServiceUnavailable)
	a.do(200, "GET /ok", "")
	detail := a.do(503, "POST "+thread+"/runs/wait", input("hi")).Get("detail").Str
	refused := a.logged("request", `"cause":"store"`, "failed to connect")
	Equal(t, detail, "the thread store is not available (request "+refused.Get("request_id").Str+")")
	a.logged("not ready", `"cause":"store"`)

	controlPostgres(t, store, "start")
	a.awaitReadiness(http.StatusOK)
	Contains(t, lastSaid(a.do(200, "POST "+thread+"/runs/wait", input("hi"))), "hi")
}

func TestInteropPrometheusSeesAConnectorDie(t *testing.T) {
	m := newMachine(t)
	m.withModel(testmodel.Obedient)
	m.agent("")
	port := fmt.Sprint(freePort(t))
	startConnector := func() (kill func()) {
		cmd := exec.Command(peer(t, "mcp-server-everything"), "streamableHttp")
		cmd.Env = append([]string{"PORT=" + port}, m.Env...)
		Must(t, cmd.Start())
		kill = func() {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
		t.Cleanup(kill)
		m.awaitListener("127.0.0.1:" + port)
		return kill
	}
	kill := startConnector()
	const connector = `{"mcp_servers": {"all": {"transport": "http", "url": "http://127.0.0.1:%s/mcp"}}}`
	m.Write(agentDir+"/connectors/all.json", fmt.Sprintf(connector, port))
	a := m.serve("--metrics-listen", "127.0.0.1:0")
	awaitSample := m.scrape(a.metricsURL())
	thread := a.thread()
	a.do(200, "POST "+thread+"/runs/wait", input("hi"))
	awaitSample(`patchbay_ready * scalar(patchbay_run_duration_seconds_bucket{le="+Inf"})`, "1")

	kill()
	a.awaitReadiness(http.StatusServiceUnavailable)
	a.logged("connector down", `"connector":"all"`)
	Lacks(t, a.do(503, "POST "+thread+"/runs/wait", input("hi")).Raw, "127.0.0.1")
	awaitSample(`patchbay_connector_up{connector="all"}`, "0")

	startConnector()
	a.awaitReadiness(http.StatusOK)
	a.logged("connector up", `"connector":"all"`)
}

// scrape points Prometheus at an address, and returns a function that waits until a query has a value.
func (m machine) scrape(address string) func(query, value string) {
	target, err := url.Parse(address)
	Must(m.T, err)
	const config = "scrape_configs: [{job_name: a, scrape_interval: 200ms, static_configs: [{targets: [%q]}]}]"
	m.Write("prometheus.yml", fmt.Sprintf(config, target.Host))
	const start = `exec "$0" --web.listen-address=127.0.0.1:$PORT --config.file="$1" --storage.tsdb.path="$1.data"`
	origin := m.daemon("sh", "-c", start, peer(m.T, "prometheus"), m.Path("prometheus.yml"))
	prometheus := api{t: m.T, url: origin}.withKey("")
	return func(query, value string) {
		Eventually(m.T, query+" to be "+value, func() bool {
			answer := readBody(prometheus.begin("GET /api/v1/query?query="+url.QueryEscape(query), ""))
			return gjson.Get(answer, "data.result.0.value.1").Str == value
		})
	}
}
