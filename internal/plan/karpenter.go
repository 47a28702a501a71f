package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/spec"
)

const (
	// DiscoveryTag is how an EC2NodeClass finds subnets and security groups. Its value is the cluster's name.
	DiscoveryTag = "karpenter.sh/discovery"
	// DiscoveryOwnerTag, beside it, proves that this record put it there.
	DiscoveryOwnerTag = TagPrefix + "discovery"

	// karpenterPart is the PartTag of Karpenter's entry and association, and its node role's key.
	karpenterPart = "karpenter"
	karpenterPath = spec.Path("karpenter")
)

// LiveKarpenter is Karpenter's side in AWS, besides its roles, entry and association.
type LiveKarpenter struct {
	Queue *LiveQueue `json:"queue,omitzero"`
	Rule  *LiveRule  `json:"rule,omitzero"`
	// Tagged holds the VPC's subnets and security groups that have DiscoveryTag, by id.
	Tagged map[string]Discovery `json:"tagged,omitzero"`
}

// LiveQueue is the interruption queue.
type LiveQueue struct {
	URL  string            `json:"url"`
	Tags map[string]string `json:"tags,omitzero"`
}

// LiveRule is the rule that feeds the queue.
type LiveRule struct {
	// Feeds tells whether it is enabled and has the queue as a target.
	Feeds bool              `json:"feeds,omitzero"`
	Tags  map[string]string `json:"tags,omitzero"`
}

// Discovery is the values of DiscoveryTag and DiscoveryOwnerTag.
type Discovery struct {
	Cluster string `json:"cluster"`
	Owner   string `json:"owner,omitzero"`
}

// CreateQueue creates an encrypted queue that keeps messages for five minutes.
type CreateQueue struct {
	isCall
	Name, Policy string
	Tags         map[string]string
}

// DeleteQueue deletes a queue.
type DeleteQueue struct {
	isCall
	URL string
}

// PutRule makes a rule on the default bus send events to a queue.
type PutRule struct {
	isCall
	Name, Pattern, QueueARN string
	Tags                    map[string]string
}

// DeleteRule deletes a rule and its targets.
type DeleteRule struct {
	isCall
	Name string
}

// SetDiscovery puts the discovery tags on subnets and security groups, or takes them off.
type SetDiscovery struct {
	isCall
	IDs    []string
	Remove bool
}

// KarpenterOn tells whether the spec asks for Karpenter.
func KarpenterOn(c spec.Cluster) bool { return c.Karpenter != nil && or(c.Karpenter.Enabled, false) }

// KarpenterName names the queue and the rule. The record's id keeps it apart from a
// deleted cluster's queue, whose name SQS holds back for a minute.
func (o Owner) KarpenterName() string {
	return "eksward-karpenter-" + o.Cluster[:min(len(o.Cluster), 32)] + "-" + o.Record
}

// KarpenterQueueARN is the interruption queue's ARN.
func (o Owner) KarpenterQueueARN() string {
	return "arn:" + o.Partition + ":sqs:" + o.Region + ":" + o.Account + ":" + o.KarpenterName()
}

func (k LiveKarpenter) owned(o Owner) []Item {
	var items []Item
	for _, step := range k.removal(o) {
		items = append(items, step.Removes...)
	}
	return items
}

// removal is the steps that remove what is ours. Tags on our own subnets and
// groups may outlive them in an observation, and the call allows for that.
func (k LiveKarpenter) removal(o Owner) []Step {
	var steps []Step
	name := o.KarpenterName()
	if k.Rule != nil && o.Owns(k.Rule.Tags) {
		steps = append(steps, Step{Action: "delete-rule", Resource: "rule/karpenter", Call: DeleteRule{Name: name}, Removes: []Item{{KindRule, name}}})
	}
	if k.Queue != nil && o.Owns(k.Queue.Tags) {
		steps = append(steps, Step{Action: "delete-queue", Resource: "queue/karpenter", Call: DeleteQueue{URL: k.Queue.URL}, Removes: []Item{{KindQueue, name}}})
	}
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(k.Tagged)), func(id string) bool { return k.Tagged[id].Owner != o.Value() })
	if len(ids) > 0 {
		steps = append(steps, Step{Action: "untag-network", Resource: "discovery-tags/karpenter", Call: SetDiscovery{IDs: ids, Remove: true}, Removes: discoveryItems(ids)})
	}
	for i := range steps {
		steps[i].Impact, steps[i].Once = Destructive, true
	}
	return steps
}

func discoveryItems(ids []string) []Item {
	items := make([]Item, len(ids))
	for i, id := range ids {
		items[i] = Item{KindDiscovery, id}
	}
	return items
}

func (s Software) karpenterIdentities(o Owner) []LiveIdentity {
	return slices.DeleteFunc(slices.Clone(s.Identities), func(i LiveIdentity) bool { return i.Tags[PartTag] != karpenterPart || !o.Owns(i.Tags) })
}

func (s Software) karpenterEntry(o Owner) *LiveEntry {
	return firstThat(s.Entries, func(e LiveEntry) bool { return e.Tags[PartTag] == karpenterPart && o.Owns(e.Tags) })
}

// karpenterAccount is the controller's service account: as the spec has it, else as it is, else the chart's.
func karpenterAccount(k spec.Karpenter, bound []LiveIdentity) spec.PodIdentity {
	like := or(firstThat(bound, func(i LiveIdentity) bool {
		return cmp.Or(k.Namespace, i.Namespace) == i.Namespace && cmp.Or(k.ServiceAccount, i.ServiceAccount) == i.ServiceAccount
	}), or(firstThat(bound, func(LiveIdentity) bool { return true }), LiveIdentity{}))
	return spec.PodIdentity{
		Namespace:      cmp.Or(k.Namespace, like.Namespace, "kube-system"),
		ServiceAccount: cmp.Or(k.ServiceAccount, like.ServiceAccount, "karpenter"),
	}
}

// showKarpenter shows it as on while any part is there. A missing part is made again, and is not drift.
func showKarpenter(seen *spec.Cluster, desired spec.Cluster, o *Observed, owner Owner) {
	s := o.Software
	bound := s.karpenterIdentities(owner)
	on := len(bound) > 0 || s.karpenterEntry(owner) != nil || len(s.Karpenter.owned(owner)) > 0
	if !on && desired.Karpenter == nil {
		return
	}
	shown := or(desired.Karpenter, spec.Karpenter{})
	shown.Enabled = &on
	if len(bound) > 0 {
		live := or(s.identity(karpenterAccount(shown, bound).Identity()), bound[0])
		shown.Namespace, shown.ServiceAccount = live.Namespace, live.ServiceAccount
	}
	seen.Karpenter = &shown
}

func (b *builder) planKarpenter() {
	if b.want.Karpenter == nil || b.want.Karpenter.Enabled == nil {
		return
	}
	if !KarpenterOn(b.want) {
		b.removeKarpenter()
		return
	}
	gate, open := b.needAccessGate(karpenterPath.Field("enabled"))
	if !open {
		return
	}
	role := Role{Kind: RoleNode, Key: karpenterPart, Trust: ServiceTrust(EC2Principal(b.Owner.Partition))}
	role.Policies, role.Inline = b.nodePolicies()
	nodeRole, made := b.needRole(role)
	b.karpenterNodeEntry(nodeRole, append(gate, made))
	b.karpenterController(nodeRole)
	b.karpenterEvents()
	b.karpenterDiscovery()
}

func (b *builder) karpenterNodeEntry(role string, after []string) {
	live := elementOf(b.Observed.Software.Entries, role)
	if elementOf(b.want.AccessEntries, role) != nil || live != nil && (live.Dead() == "" || live.RoleGone) {
		return
	}
	if live != nil {
		step := deleteEntryStep(*live, "The entry is dead: "+live.Dead()+". Karpenter's nodes cannot join until it is rebuilt.")
		step.Action = "rebuild-access-entry"
		after = append(after, b.add(step))
	}
	b.add(Step{
		Action: "create-access-entry", Resource: accessResource(role), After: after, Note: "Lets Karpenter's nodes join.",
		Call: CreateEntry{Principal: role, Type: "EC2_LINUX", Tags: b.softwareTags(karpenterPart)}, Makes: []Item{{KindEntry, role}},
	})
}

// karpenterController binds the controller's role to its service account, and to no other.
func (b *builder) karpenterController(nodeRole string) {
	bound := b.Observed.Software.karpenterIdentities(b.Owner)
	account := karpenterAccount(*b.want.Karpenter, bound)
	key := account.Identity()
	live := b.Observed.Software.identity(key)
	if elementOf(b.want.PodIdentities, key) != nil || live != nil && !slices.ContainsFunc(bound, func(i LiveIdentity) bool { return i.ID == live.ID }) {
		b.refuse(karpenterPath.Field("serviceAccount"), "%s has a pod identity of its own; remove that first, or name another service account", key)
		return
	}
	role := identityRole(RoleKarpenter, "", nil)
	role.Inline = map[string]string{"karpenter": karpenterPolicy(b.Owner, nodeRole)}
	arn, made := b.needRole(role)
	bind := b.bindIdentity(account, arn, karpenterPart, []string{made}, b.sets(karpenterPath))
	for _, old := range bound {
		if old.Key() != key {
			step := deleteIdentityStep(old)
			step.After = []string{bind}
			b.add(step)
		}
	}
}

func (b *builder) karpenterEvents() {
	live, name := b.Observed.Software.Karpenter, b.Owner.KarpenterName()
	// Waiting for the cluster leaves less to clear away if it cannot be made.
	after := []string{b.createClusterID()}
	if live.Queue == nil {
		after = append(after, b.add(Step{
			Action: "create-queue", Resource: "queue/karpenter", After: slices.Clone(after), Makes: []Item{{KindQueue, name}},
			Call: CreateQueue{Name: name, Policy: karpenterQueuePolicy(b.Owner), Tags: b.softwareTags(karpenterPart)},
		}))
	}
	if live.Rule == nil || !live.Rule.Feeds {
		b.add(Step{
			Action: "create-rule", Resource: "rule/karpenter", After: after, Makes: []Item{{KindRule, name}},
			Call: PutRule{Name: name, Pattern: karpenterEventPattern, QueueARN: b.Owner.KarpenterQueueARN(), Tags: b.softwareTags(karpenterPart)},
		})
	}
}

// karpenterDiscovery tags the nodes' subnets and the cluster's security group. Another cluster's tag is left alone.
func (b *builder) karpenterDiscovery() {
	var missing, taken []string
	if b.live != nil {
		for _, id := range sorted(append(slices.Clone(b.placement.nodes), b.live.ClusterSecurityGroup)) {
			if has, tagged := b.Observed.Software.Karpenter.Tagged[id]; !tagged && id != "" {
				missing = append(missing, id)
			} else if tagged && has.Cluster != b.Owner.Cluster {
				taken = append(taken, id)
			}
		}
	}
	if len(taken) > 0 {
		b.warn("another cluster's %s tag is on %s and stays; select by id, as %s shows", DiscoveryTag, strings.Join(taken, ", "), b.command("status", "-o json"))
	}
	if b.live == nil || len(missing) > 0 {
		b.add(Step{
			Action: "tag-network", Resource: "discovery-tags/karpenter", After: append([]string{b.createClusterID()}, b.placement.nodesAfter...),
			Note: "Puts " + DiscoveryTag + " on the nodes' subnets and the cluster's security group.",
			Call: SetDiscovery{IDs: missing}, Makes: discoveryItems(missing),
		})
	}
}

// removeKarpenter takes every part away under one approval.
func (b *builder) removeKarpenter() {
	s := b.Observed.Software
	steps := s.Karpenter.removal(b.Owner)
	for _, i := range s.karpenterIdentities(b.Owner) {
		step := deleteIdentityStep(i)
		b.releaseRole(i.RoleARN, stepID(step.Action, step.Resource))
		steps = append(steps, step)
	}
	if e := s.karpenterEntry(b.Owner); e != nil {
		steps = append(steps, deleteEntryStep(*e, ""))
	}
	for _, step := range steps {
		step.Changes = []Change{change(karpenterPath.Field("enabled"), true, false)}
		step.Note = "Karpenter stops working and its nodes leave the cluster, still running. Delete its NodePools first."
		step.Approval = Digest("karpenter-off", b.Owner.Value())
		b.add(step)
	}
}

// KarpenterStatus is what the Helm chart and an EC2NodeClass need to be told.
type KarpenterStatus struct {
	Namespace         string             `json:"namespace"`
	ControllerRoleARN string             `json:"controllerRoleArn"`
	NodeRoleARN       string             `json:"nodeRoleArn"`
	HelmValues        KarpenterValues    `json:"helmValues"`
	EC2NodeClass      KarpenterNodeClass `json:"ec2NodeClass"`
}

// KarpenterValues is a values file for Karpenter's chart.
type KarpenterValues struct {
	ServiceAccount struct {
		Name string `json:"name"`
	} `json:"serviceAccount"`
	Settings struct {
		ClusterName       string `json:"clusterName"`
		ClusterEndpoint   string `json:"clusterEndpoint"`
		InterruptionQueue string `json:"interruptionQueue"`
	} `json:"settings"`
}

// KarpenterNodeClass is fields of an EC2NodeClass's spec.
type KarpenterNodeClass struct {
	Role           string          `json:"role"`
	Subnets        []KarpenterTerm `json:"subnetSelectorTerms"`
	SecurityGroups []KarpenterTerm `json:"securityGroupSelectorTerms"`
}

// KarpenterTerm selects by tags or by id.
type KarpenterTerm struct {
	Tags map[string]string `json:"tags,omitzero"`
	ID   string            `json:"id,omitzero"`
}

func (b *builder) karpenterStatus() *KarpenterStatus {
	s, c := b.Observed.Software, b.Observed.Cluster
	bound, entry := s.karpenterIdentities(b.Owner), s.karpenterEntry(b.Owner)
	if c == nil || len(bound) == 0 || entry == nil {
		return nil
	}
	terms := func(ids ...string) []KarpenterTerm {
		all := []KarpenterTerm{{Tags: map[string]string{DiscoveryTag: b.Owner.Cluster}}}
		for _, id := range ids {
			if has, tagged := s.Karpenter.Tagged[id]; tagged && has.Cluster != b.Owner.Cluster {
				all = append(all, KarpenterTerm{ID: id})
			}
		}
		return all
	}
	account, subnets := karpenterAccount(or(b.Desired.Karpenter, spec.Karpenter{}), bound), b.placement.nodes
	if subnets == nil {
		subnets = c.Subnets
	}
	status := &KarpenterStatus{
		Namespace: account.Namespace, ControllerRoleARN: bound[0].RoleARN, NodeRoleARN: entry.PrincipalARN,
		EC2NodeClass: KarpenterNodeClass{
			Role:    NameIn(entry.PrincipalARN),
			Subnets: terms(subnets...), SecurityGroups: terms(c.ClusterSecurityGroup),
		},
	}
	status.HelmValues.ServiceAccount.Name = account.ServiceAccount
	settings := &status.HelmValues.Settings
	settings.ClusterName, settings.ClusterEndpoint, settings.InterruptionQueue = b.Owner.Cluster, c.Endpoint, b.Owner.KarpenterName()
	return status
}
