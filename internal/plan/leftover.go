package plan

import (
	"slices"
	"strings"
)

// The kinds of Leftover.
const (
	KindLoadBalancer        = "load-balancer"         // ID is the ARN
	KindClassicLoadBalancer = "classic-load-balancer" // ID is the name
	KindTargetGroup         = "target-group"          // ID is the ARN
	KindSecurityGroup       = "security-group"
	KindInterface           = "network-interface"
	KindInstance            = "instance"
	KindEndpoint            = "vpc-endpoint"
)

// The kinds of Handle for leftovers.
const (
	// AwaitInterfaceFree ends when the interface ID is gone or detached.
	AwaitInterfaceFree = "interface-free"
	// AwaitInstancesGone ends when none of Karpenter's instances in the VPC ID is shutting down.
	AwaitInstancesGone = "instances-gone"
)

// Claim says whose a leftover is.
type Claim string

// The claims.
const (
	// ClaimCluster is proved by the cluster's tags and VPC. It is deleted.
	ClaimCluster Claim = "cluster"
	// ClaimPassing goes when AWS gets to it, or with its VPC.
	ClaimPassing Claim = "passing"
	// ClaimOther is never touched.
	ClaimOther Claim = "other"
)

// Leftover is something in the cluster's VPC that eksward did not make, and that a deletion must reckon with.
type Leftover struct {
	Item
	Claim Claim  `json:"claim"`
	VPC   string `json:"vpc"`
	// Note helps a person to find it.
	Note string `json:"note,omitzero"`
	// Ending marks an instance that is shutting down, and Public an interface with a public address.
	Ending bool   `json:"ending,omitzero"`
	Public bool   `json:"public,omitzero"`
	Subnet string `json:"subnet,omitzero"`
	// Groups are an interface's security groups, or those that a group's rules refer to.
	Groups []string `json:"groups,omitzero"`
}

func (l Leftover) String() string {
	if l.Note == "" {
		return l.Kind + " " + l.ID
	}
	return l.Kind + " " + l.ID + " (" + l.Note + ")"
}

// DeleteLeftover deletes a load balancer, a target group, an interface or a security group.
type DeleteLeftover struct {
	isCall
	Item
	// Referrers are the cluster's other security groups. Their rules that refer to this one go first.
	Referrers []string
}

// TerminateInstances ends Karpenter's instances.
type TerminateInstances struct {
	isCall
	VPC string
	IDs []string
}

// leftovers lists those of a claim and of any of the kinds.
func (t *teardown) leftovers(claim Claim, kinds ...string) (found []Leftover) {
	for _, l := range t.Observed.Infra.Leftovers {
		if l.Claim == claim && slices.Contains(kinds, l.Kind) {
			found = append(found, l)
		}
	}
	return found
}

func leftoverDeletion(l Leftover, after []string) Step {
	name := l.ID
	if strings.HasPrefix(name, "arn:") {
		_, name, _ = strings.Cut(name, "/")
	}
	return teardownStep(l.Kind, name, l.ID, DeleteLeftover{Item: l.Item}, after)
}

// deleteLeftovers returns its steps.
func (t *teardown) deleteLeftovers(after []string, kinds ...string) (steps []string) {
	for _, l := range t.leftovers(ClaimCluster, kinds...) {
		steps = append(steps, t.add(leftoverDeletion(l, after)))
	}
	return steps
}

func (t *teardown) terminateInstances(after []string) []string {
	instances := t.leftovers(ClaimCluster, KindInstance)
	if len(instances) == 0 {
		return nil
	}
	call := TerminateInstances{VPC: instances[0].VPC}
	s := Step{Action: "delete-instances", Resource: "instances/karpenter", Impact: Destructive}
	for _, l := range instances {
		if !l.Ending {
			call.IDs = append(call.IDs, l.ID)
		}
	}
	if len(call.IDs) == 0 {
		s.Await = &Handle{Kind: AwaitInstancesGone, ID: call.VPC}
	} else {
		s.Call, s.Once, s.After, s.Changes = call, true, after, []Change{change("instances", call.IDs, nil)}
	}
	return []string{t.add(s)}
}

// awaitInterfaces waits for those that AWS releases some time after their load balancer, instance or cluster.
func (t *teardown) awaitInterfaces() (steps []string) {
	for _, l := range t.leftovers(ClaimPassing, KindInterface) {
		steps = append(steps, t.add(Step{
			Action: "await-release", Resource: l.Kind + "/" + l.ID, Note: l.Note, Await: &Handle{Kind: AwaitInterfaceFree, ID: l.ID},
		}))
	}
	return steps
}

func (t *teardown) deleteSecurityGroups(after []string) (steps []string) {
	named := slices.Clone(t.Desired.SecurityGroups)
	for _, g := range t.Desired.NodeGroups {
		named = append(named, g.SecurityGroups...)
	}
	for _, group := range t.leftovers(ClaimCluster, KindSecurityGroup) {
		if slices.Contains(named, group.ID) { // the user's, whatever its tags say
			t.keptGroups = append(t.keptGroups, group)
		}
	}
	for _, group := range t.leftovers(ClaimCluster, KindSecurityGroup) {
		if slices.Contains(named, group.ID) {
			continue
		}
		call := DeleteLeftover{Item: group.Item}
		var blockers []string
		for _, l := range t.Observed.Infra.Leftovers {
			switch {
			case l.ID == group.ID || !slices.Contains(l.Groups, group.ID):
			case l.Claim == ClaimOther || slices.Contains(named, l.ID):
				blockers = append(blockers, l.String())
			case l.Kind == KindSecurityGroup:
				call.Referrers = append(call.Referrers, l.ID)
			}
		}
		s := leftoverDeletion(group, after)
		s.Call, s.Note = call, group.Note
		steps = append(steps, t.addUnlessBlocked(s, group.Item, blockers))
	}
	return steps
}
