package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/eksward/eksward/internal/spec"
)

func teardownFixture() *Observed {
	ours := infraOwner.Tagged(nil)
	return &Observed{
		Cluster:   &LiveCluster{Status: StatusActive, VPC: "vpc-1", Tags: ours},
		Groups:    []LiveGroup{{Name: "console-made", Status: StatusActive}},
		Templates: []LiveTemplate{{ID: "lt-1", Name: "ours", Tags: ours}, {ID: "lt-2", Name: "theirs"}},
		Infra: Infra{
			Roles:   map[string]LiveRole{"ours": {Tags: ours}, "theirs": {}},
			Network: LiveNetwork{Parts: []NetworkPart{infraPart(KindNAT, "nat-1", "nat-a", "vpc-1", ""), infraPart(KindVPC, "vpc-1", "vpc", "", "10.0.0.0/16")}},
		},
	}
}

func TestTeardownTouchesOnlyWhatItMay(t *testing.T) {
	const rest = "nat-gateway/nat-1 vpc/vpc-1 launch-template/ours role/ours"
	for name, tc := range map[string]struct {
		edit func(*Observed)
		want string
	}{
		"our cluster":                    {func(*Observed) {}, "nodegroup/console-made cluster/shop " + rest},
		"no cluster":                     {func(o *Observed) { o.Cluster, o.Groups = nil, nil }, rest},
		"another of the name":            {func(o *Observed) { o.Cluster.Tags, o.Cluster.VPC = nil, "vpc-2" }, rest},
		"an untagged one on our network": {func(o *Observed) { o.Cluster.Tags = nil }, ""},
		"protected":                      {func(o *Observed) { o.Cluster.DeletionProtection = true }, ""},
		"protected, but failed":          {func(o *Observed) { o.Cluster.DeletionProtection, o.Cluster.Status, o.Groups = true, StatusFailed, nil }, "cluster/shop " + rest},
	} {
		o := teardownFixture()
		tc.edit(o)
		r := Teardown(Input{Owner: infraOwner, Observed: o})
		var going []string
		for _, s := range r.Steps {
			if s.Hold == nil && s.Impact == Destructive && s.Approval == "" {
				going = append(going, s.Resource)
			}
		}
		if got := strings.Join(going, " "); got != tc.want || len(r.Steps) == 0 || (len(r.Refusals) > 0) != (tc.want == "") {
			t.Errorf("%s: deletes %q, want %q; refusals: %v", name, got, tc.want, r.Refusals)
		}
	}
}

func TestTheWayOutStaysUntilTheNodesHaveGone(t *testing.T) {
	o := teardownFixture()
	after := func() []string {
		return infraStep(t, Teardown(Input{Owner: infraOwner, Observed: o}), "delete-nat-gateway nat-gateway/nat-1").After
	}
	if got := after(); !slices.Equal(got, []string{"delete-nodegroup nodegroup/console-made"}) {
		t.Errorf("the NAT gateway waits for %v", got)
	}
	o.Cluster.AutoMode.Enabled = new(true)
	if got := after(); !slices.Contains(got, "delete-cluster cluster/shop") {
		t.Errorf("under Auto Mode the NAT gateway waits for %v", got)
	}
}

func TestAFailedGroupIsDeletedAgainAfterItsInterfaces(t *testing.T) {
	o := teardownFixture()
	o.Groups[0].Status = StatusDeleteFailed
	o.Infra.Leftovers = []Leftover{{Item: Item{KindInterface, "eni-1"}, Claim: ClaimCluster}}
	const first = "delete-nodegroup nodegroup/console-made"
	r := Teardown(Input{Owner: infraOwner, Observed: o, Failures: map[string]Hold{first: {Kind: Blocked}}})
	if s := infraStep(t, r, first+" again"); s.Hold != nil || !slices.Equal(s.After, []string{"delete-network-interface network-interface/eni-1"}) {
		t.Errorf("the second attempt is %+v", s)
	}
}

func TestASecurityGroupThatTheSpecNamesStays(t *testing.T) {
	o := &Observed{Infra: Infra{Leftovers: []Leftover{{Item: Item{KindSecurityGroup, "sg-1"}, Claim: ClaimCluster}}}}
	r := Teardown(Input{Owner: infraOwner, Observed: o, Desired: spec.Cluster{SecurityGroups: []string{"sg-1"}}})
	if len(r.Steps) > 0 || !slices.Contains(r.Stays, "Your security groups: sg-1.") {
		t.Errorf("steps %+v; stays %v", r.Steps, r.Stays)
	}
}
