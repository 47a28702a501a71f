//go:build browser && unix

package console_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"

	"github.com/eksward/eksward/infra/wiring"
	"github.com/eksward/eksward/internal/cli"
	"github.com/eksward/eksward/internal/sandbox"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

const thousand = 1000

// multiply copies the sample's status items in the table until there are a thousand.
func (r *rig) multiply(b *testing.B) {
	db := dynamodb.NewFromConfig(r.sandbox.Config("us-east-1", sim.Caller{}))
	text := func(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }
	fleet := must(r.api.List(b.Context(), ""))(b)
	for i := len(fleet); i < thousand; i++ {
		line := fleet[i%len(fleet)]
		key := map[string]types.AttributeValue{wiring.PartitionKey: text("cluster#" + line.Name), wiring.SortKey: text("status")}
		item := maps.Clone(must(db.GetItem(b.Context(), &dynamodb.GetItemInput{TableName: new(sandbox.Name), Key: key}))(b).Item)
		line.Name = fmt.Sprintf("%s-%d", line.Name, i)
		item[wiring.PartitionKey], item["summary"] = text("cluster#"+line.Name), text(string(must(json.Marshal(line))(b)))
		must(db.PutItem(b.Context(), &dynamodb.PutItemInput{TableName: new(sandbox.Name), Item: item}))(b)
	}
}

// cpuSeconds is the processor time so far of this process, as 0, and of each of the browser's.
func (r *rig) cpuSeconds(b *testing.B) map[int64]float64 {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	used := map[int64]float64{0: time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()}
	for _, p := range must(chromedp.CallBrowser(r.browser, systeminfo.GetProcessInfo, cdp.Empty{}))(b).ProcessInfo {
		used[p.ID] = p.CPUTime
	}
	return used
}

// measure also reports processor time, which says more than the clock on a busy machine.
func (r *rig) measure(b *testing.B, prepare, timed func()) {
	var total float64
	for b.Loop() {
		b.StopTimer()
		prepare()
		before := r.cpuSeconds(b)
		b.StartTimer()
		timed()
		for id, used := range r.cpuSeconds(b) {
			total += used - before[id]
		}
	}
	b.ReportMetric(total/float64(b.N), "cpu-s/op")
}

// BenchmarkThousandClusters times the fleet's page, from opening the link to the
// frame that has every row, and `eksward list`. The API and DynamoDB are simulated.
func BenchmarkThousandClusters(b *testing.B) {
	r := newRig(b)
	r.multiply(b)
	b.Run("page", func(b *testing.B) {
		page := r.newTab(b)
		r.measure(b, func() { page.do(chromedp.Navigate("about:blank")) }, func() {
			page.do(chromedp.Navigate(page.link))
			page.wait(fmt.Sprintf("document.querySelectorAll('.fleet a.name').length === %d", thousand))
			run(page, chromedp.Evaluate[bool]("new Promise((done) => requestAnimationFrame(() => setTimeout(done, 0, true)))", chromedp.EvalAwaitPromise))
		})
	})
	b.Run("list", func(b *testing.B) {
		server := httptest.NewServer(r.sandbox)
		defer server.Close()
		r.measure(b, func() {}, func() {
			var out bytes.Buffer
			env := cli.Environment{Stdout: &out, Stderr: io.Discard, Getenv: func(string) string { return "" }}
			code := cli.Run(b.Context(), []string{"list", "--endpoint", server.URL}, env)
			if lines := strings.Count(out.String(), "\n"); code != 0 || lines != thousand+1 {
				b.Fatalf("list exited %d with %d lines", code, lines)
			}
		})
	})
}
