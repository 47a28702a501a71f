package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/eksward/eksward/internal/spec"
)

// The kinds of Handle for Fargate profiles.
const (
	AwaitProfileActive = "fargate-profile-active"
	AwaitProfileGone   = "fargate-profile-gone"
	// AwaitProfileSettled ends well even if the creation fails.
	AwaitProfileSettled = "fargate-profile-settled"
)

// profileLane is shared, because EKS creates and deletes a cluster's profiles one at a time.
const profileLane = "fargate"

// LiveProfile is a Fargate profile.
type LiveProfile struct {
	spec.FargateProfile
	ARN    string            `json:"arn"`
	Status string            `json:"status"`
	Tags   map[string]string `json:"tags,omitzero"`
	Issues []Issue           `json:"issues,omitzero"`
}

// ProfileStatus is a Fargate profile as a status shows it.
type ProfileStatus struct {
	Name   string  `json:"name"`
	Status string  `json:"status"`
	Issues []Issue `json:"issues,omitzero"`
}

// CreateProfile creates a Fargate profile.
type CreateProfile struct {
	isCall
	Profile spec.FargateProfile
	Tags    map[string]string
}

// DeleteProfile deletes a Fargate profile.
type DeleteProfile struct {
	isCall
	Name string
}

func profilePath(name string) spec.Path  { return spec.Path("fargateProfiles").Key(name) }
func profileResource(name string) string { return "fargate-profile/" + name }

func showProfiles(seen *spec.Cluster, desired spec.Cluster, o *Observed, owner Owner) {
	var shown []spec.FargateProfile
	for _, live := range o.Software.Profiles {
		one, declared := live.FargateProfile, or(elementOf(desired.FargateProfiles, live.Name), spec.FargateProfile{})
		if declared.Subnets != nil && len(declared.Subnets) == 0 {
			one.Subnets = declared.Subnets // an empty list leaves the choice to eksward
		}
		if declared.RoleARN == "" && one.RoleARN == generatedARN(owner, RoleFargate, "") {
			one.RoleARN = ""
		}
		shown = append(shown, one)
	}
	seen.FargateProfiles = shownList(shown, desired.FargateProfiles != nil)
}

// planProfiles returns the steps that create profiles.
func (b *builder) planProfiles() (creates []string) {
	for _, want := range b.want.FargateProfiles {
		if id := b.planProfile(want); id != "" {
			creates = append(creates, id)
		}
	}
	var underWay []string
	for _, live := range b.Observed.Software.Profiles {
		path, wanted := profilePath(live.Name), elementOf(b.want.FargateProfiles, live.Name) != nil
		switch {
		case wanted:
		case live.Status == StatusCreating:
			wait := b.awaitProfile(live)
			wait.Await.Kind = AwaitProfileSettled
			b.add(wait)
		case b.removing(path) || live.Status == StatusDeleting:
			step := b.deleteProfileStep(live, "Pods that only this profile selects are deleted.")
			step.Changes = []Change{change(path, live.FargateProfile, nil)}
			if step.Foreign = !b.removing(path); !step.Foreign {
				step.Sets, step.After = spec.Fields{path: ""}, slices.Clone(creates) // a renamed profile's pods need somewhere to go
			}
			b.releaseRole(live.RoleARN, b.add(step))
		}
		if live.Status == StatusCreating || live.Status == StatusDeleting {
			underWay = append(underWay, b.awaitProfile(live).ID)
		}
	}
	b.queueProfiles(underWay)
	return creates
}

// queueProfiles makes the calls wait for what EKS is already doing.
func (b *builder) queueProfiles(underWay []string) {
	for i, s := range b.Result.Steps {
		switch {
		case s.Lane != profileLane:
		case s.Await != nil:
			b.Result.Steps[i].After = nil
		default:
			b.require(s.ID, underWay...)
		}
	}
}

func (b *builder) planProfile(want spec.FargateProfile) (create string) {
	path, mark := profilePath(want.Name), "cluster/"+profileResource(want.Name)
	live := elementOf(b.Observed.Software.Profiles, want.Name)
	old := predecessor[spec.FargateProfile](b, mark)
	if live != nil {
		old = live.FargateProfile
	}
	target, after := b.profileTarget(want, old)
	sets := b.sets(path)
	step := Step{
		Action: "create-fargate-profile", Resource: profileResource(want.Name), Lane: profileLane, NeedsIdle: true, After: after,
		Sets: sets, Changes: b.changes(sets), Marks: map[string]string{mark: ""},
		Call: CreateProfile{Profile: target, Tags: b.softwareTags("")}, Makes: []Item{{KindProfile, want.Name}},
	}
	halfGone := live != nil && live.Status == StatusDeleteFailed && b.Owner.Owns(live.Tags)
	due := live == nil || live.Status == StatusCreateFailed || halfGone || !sameProfile(target, old)
	switch {
	case due && (!b.checkProfileSubnets(want, target) || !b.checkPassedRole(path, target.RoleARN)):
		return ""
	case live == nil:
	case live.Status == StatusCreating:
		return b.add(b.awaitProfile(*live))
	case live.Status == StatusCreateFailed && (b.Owner.Owns(live.Tags) || !sameProfile(target, old)):
		cure := b.deleteProfileStep(*live, "The profile failed to create, and is made again.")
		cure.Impact, cure.Cures, cure.Sets = InPlace, stepID(step.Action, step.Resource), spec.Fields{path: ""}
		step.After = append(step.After, b.add(cure))
	case live.Status == StatusDeleting && b.marked(mark) == "" && !b.pending[path]:
		wait := b.awaitProfile(*live)
		wait.Foreign = true
		b.add(wait) // the drift policy says what follows
		return ""
	case live.Status == StatusDeleting || halfGone || !sameProfile(target, old):
		// The deletion forgets what was applied, so that the profile's absence is work to do and not drift.
		replace := b.deleteProfileStep(*live, "EKS cannot change a profile. Its pods are deleted, and start again once the new one is there.")
		replace.Changes, replace.After, replace.Windowed = step.Changes, after, replace.Await == nil
		replace.Sets, replace.Foreign = spec.Fields{path: ""}, false
		if replace.Await == nil {
			b.mark(mark, spec.Encode(old))
		}
		step.After = append(slices.Clone(after), b.add(replace))
	default:
		b.mark(mark, "")
		return ""
	}
	return b.add(step)
}

// profileTarget completes the wanted profile from the one that it replaces and the defaults.
func (b *builder) profileTarget(want, old spec.FargateProfile) (target spec.FargateProfile, after []string) {
	after = []string{b.createClusterID()}
	if len(want.Subnets) == 0 {
		want.Subnets = old.Subnets
	}
	if len(want.Subnets) == 0 {
		want.Subnets = without(b.placement.nodes, b.Observed.Software.PublicSubnets)
		after = append(after, b.placement.nodesAfter...)
	}
	if want.Selectors == nil {
		want.Selectors = old.Selectors
	}
	generated := generatedARN(b.Owner, RoleFargate, "")
	if want.RoleARN = cmp.Or(want.RoleARN, old.RoleARN, generated); want.RoleARN == generated {
		o := b.Owner
		profiles := "arn:" + o.Partition + ":eks:" + o.Region + ":" + o.Account + ":fargateprofile/" + o.Cluster + "/*"
		_, step := b.needRole(Role{
			Kind: RoleFargate, Policies: b.rolePolicyARNs(ManagedPolicies(RoleFargate)...),
			Trust: iamDocument(iamStatement{
				Effect: "Allow", Principal: map[string][]string{"Service": {"eks-fargate-pods.amazonaws.com"}},
				Action: []string{"sts:AssumeRole"}, Condition: iamCondition{"ArnLike": {"aws:SourceArn": {profiles}}},
			}),
		})
		after = append(after, step)
	}
	return want, after
}

func (b *builder) checkProfileSubnets(want, target spec.FargateProfile) bool {
	path := profilePath(want.Name).Field("subnets")
	public := without(target.Subnets, without(target.Subnets, b.Observed.Software.PublicSubnets))
	switch {
	case len(public) > 0:
		b.refuse(path, "Fargate runs only in private subnets, and an internet gateway serves %s; name private ones", strings.Join(public, ", "))
	case len(want.Subnets) == 0 && b.placement.nodesPublic, len(target.Subnets) == 0 && len(b.placement.nodes) > 0:
		b.refuse(path, "Fargate runs only in private subnets with a route out, and the cluster's nodes have none; name some")
	default:
		return true
	}
	return false
}

func sameProfile(a, b spec.FargateProfile) bool {
	flat := func(p spec.FargateProfile) spec.Fields {
		return spec.Flatten(spec.Cluster{FargateProfiles: []spec.FargateProfile{p}})
	}
	return len(spec.Differences(flat(a), flat(b))) == 0
}

// awaitProfile follows a profile that is being created or deleted.
func (b *builder) awaitProfile(live LiveProfile) Step {
	action, kind, operation := "create-fargate-profile", AwaitProfileActive, "CreateFargateProfile"
	if live.Status == StatusDeleting {
		action, kind, operation = "delete-fargate-profile", AwaitProfileGone, "DeleteFargateProfile"
	}
	return Step{
		ID: stepID(action, profileResource(live.Name)), Action: action, Resource: profileResource(live.Name), Lane: profileLane,
		Await: &Handle{Kind: kind, Name: live.Name}, Foreign: !b.Owner.Owns(live.Tags), Actor: b.actorOf(operation, profilePath(live.Name)),
	}
}

func (b *builder) deleteProfileStep(live LiveProfile, note string) Step {
	if live.Status == StatusDeleting {
		return b.awaitProfile(live)
	}
	return Step{
		Action: "delete-fargate-profile", Resource: profileResource(live.Name), Lane: profileLane, Impact: Destructive, Note: note,
		Call: DeleteProfile{Name: live.Name}, Once: true, Subject: live.ARN, Removes: []Item{{KindProfile, live.Name}},
	}
}

// teardownProfiles deletes every profile of our cluster, whoever made it: EKS deletes no cluster that has one.
func (b *builder) teardownProfiles() (deletes []string) {
	if c := b.Observed.Cluster; c == nil || !b.Owner.Owns(c.Tags) {
		return nil
	}
	var underWay []string
	for _, live := range b.Observed.Software.Profiles {
		if live.Status == StatusCreating {
			wait := b.awaitProfile(live)
			wait.Await.Kind = AwaitProfileSettled
			b.add(wait)
		}
		if live.Status == StatusCreating || live.Status == StatusDeleting {
			underWay = append(underWay, b.awaitProfile(live).ID)
		}
		deletes = append(deletes, b.add(b.deleteProfileStep(live, "Its pods are deleted.")))
	}
	b.queueProfiles(underWay)
	return deletes
}
