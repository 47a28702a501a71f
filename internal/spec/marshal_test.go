package spec_test

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/eksward/eksward/internal/spec"
)

// checkRoundTrip takes a normalised document through each form that it is stored or shown in.
func checkRoundTrip(t *testing.T, d spec.Document) {
	t.Helper()
	asYAML, err := spec.MarshalYAML(d)
	if err != nil {
		t.Fatal(err)
	}
	asJSON := jsonText(t, d)
	var decoded spec.Document
	if err := json.Unmarshal([]byte(asJSON), &decoded); err != nil {
		t.Fatal(err)
	}
	for _, got := range []spec.Document{parsed(t, string(asYAML)).Clusters[0], parsed(t, asJSON).Clusters[0], decoded} {
		if diff := cmp.Diff(d, got); diff != "" {
			t.Fatalf("%s\n%s", diff, asYAML)
		}
	}
}

func TestAwkwardTextSurvivesYAMLAndJSON(t *testing.T) {
	pieces := []string{
		"", " ", "\n", "\n", "\t", "\r", "a", "---", "...", "#", ": ", "- ", "null", "~", "yes", "1.30", "010", "1e3", "<<", "'", `"`,
		`\`, "😀", "\u2028", "\u0085", "\ufeff", "\x00", "\x1b", "{", "*a", "!", "%YAML", "2026-12-25", "0x1F", ".inf", "|",
	}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var b strings.Builder
		for range random.IntN(5) {
			b.WriteString(pieces[random.IntN(len(pieces))])
		}
		return b.String()
	}
	for range 500 {
		settings := map[string]any{text(): []any{text(), random.NormFloat64() * 1e20, random.Uint64(), nil, true, map[string]any{}}}
		userData := text() + "x" + text()
		in := spec.Document{Metadata: spec.Metadata{Name: "010"}, Spec: spec.Cluster{
			Tags:       map[string]string{text() + "k": text(), "<<": text()},
			Subnets:    [][]string{nil, {}}[random.IntN(2)],
			NodeGroups: []spec.NodeGroup{{Name: "no", UserData: userData, Labels: []map[string]string{nil, {}}[random.IntN(2)]}},
			Addons:     []spec.Addon{{Name: "a", Configuration: spec.Configuration(jsonText(t, settings))}},
		}, APIVersion: spec.APIVersion, Kind: spec.KindCluster}
		checkRoundTrip(t, in)
	}
}

func TestYAMLIsInFieldOrderAndQuotesVersions(t *testing.T) {
	d := parsed(t, envelope+"  {addons: [{configuration: 'a: on', name: x}], subnets: [], kubernetesVersion: 1.30}").Clusters[0]
	got, err := spec.MarshalYAML(d.Spec)
	want := "kubernetesVersion: \"1.30\"\nsubnets: []\naddons:\n  - name: x\n    configuration:\n      a: \"on\"\n"
	if err != nil || string(got) != want {
		t.Errorf("got %v\n%s", err, got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fileBytes(f, "testdata/everything.yaml"))
	f.Add(fileBytes(f, "../../examples/rancher/cluster.yaml"))
	f.Add([]byte(`{"apiVersion":"eksward/v1","kind":"Cluster","metadata":{"name":"a"},"spec":{"addons":[{"name":"a","configuration":"a: &b [1]"}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := spec.Parse(data)
		var problems spec.Problems
		if err != nil && (!errors.As(err, &problems) || len(problems) == 0 || problems[0].Line == 0) {
			t.Fatalf("an error without a line: %v", err)
		}
		for _, d := range file.Clusters {
			checkRoundTrip(t, d)
		}
	})
}

func BenchmarkRefusal(b *testing.B) {
	for name, text := range map[string]string{
		"document": "a: [" + strings.Repeat("a,", spec.MaxDocumentBytes/2-10) + "]",
		"yamlList": "kind: List\nitems: [" + strings.Repeat("a,", spec.MaxFileBytes/2-20) + "]",
		"jsonList": `{"kind": "List", "items": [` + strings.Repeat("1,", spec.MaxFileBytes/2-20) + "1]}",
		"fullList": "kind: List\nitems: [" + strings.Repeat("a,", 399_000) + "]",
		"nulls":    strings.Repeat("--- ~\n", spec.MaxFileBytes/6),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := spec.Parse([]byte(text)); err == nil {
					b.Fatal("accepted")
				}
			}
		})
	}
}
