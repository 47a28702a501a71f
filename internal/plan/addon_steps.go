package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/eksward/eksward/internal/spec"
)

// addonPlan plans one add-on.
type addonPlan struct {
	*builder
	want  spec.Addon
	found *LiveAddon
	offer AddonOffer
	// path is the add-on's, and cause that of the field that asks for it.
	path, cause spec.Path
	resource    string
}

// wantedAddons lists the spec's add-ons and those that other fields imply.
func (b *builder) wantedAddons() []addonPlan {
	var all []addonPlan
	add := func(want spec.Addon, cause spec.Path) {
		s := b.Observed.Software
		if i := slices.IndexFunc(all, func(p addonPlan) bool { return p.want.Name == want.Name }); i < 0 {
			all = append(all, addonPlan{b, want, elementOf(s.Addons, want.Name), s.Offers[want.Name], addonPath(want.Name), cause, addonResource(want.Name)})
		} else if all[i].want.Uninstall {
			all[i].cause = cause
		}
	}
	for _, want := range b.want.Addons {
		add(want, addonPath(want.Name))
	}
	if or(b.want.EBSCSIDriver, false) {
		add(spec.Addon{Name: AddonEBS}, ebsPath)
	}
	if addonPodCIDR(b.want) {
		add(spec.Addon{Name: AddonCNI}, "network.podCidr")
	}
	// Auto Mode's nodes have the agent built in.
	builtIn := autoModeOn(b.want.AutoMode) && len(b.want.NodeGroups) == 0 && !KarpenterOn(b.want)
	if !builtIn && (b.identitiesNeedAgent() || slices.ContainsFunc(all, addonPlan.needsAgent)) {
		add(spec.Addon{Name: AddonAgent}, identityList)
	}
	return all
}

// planAddons plans the add-ons that nodes need, or the others, which wait for capacity.
func (b *builder) planAddons(early bool, capacity []string) {
	wanted := b.wantedAddons()
	for _, p := range wanted {
		switch {
		case addonIsEarly(p.want.Name) != early:
		case p.want.Uninstall && p.cause != p.path:
			b.refuse(p.path.Field("uninstall"), "the spec still needs %s for %s; remove that first", p.want.Name, p.cause)
		case p.want.Uninstall:
			p.uninstall(b.sets(p.path))
		default:
			p.plan(capacity)
		}
	}
	for _, live := range b.Observed.Software.Addons {
		if early || slices.ContainsFunc(wanted, func(p addonPlan) bool { return p.want.Name == live.Name }) {
			continue
		}
		p := addonPlan{builder: b, want: spec.Addon{Name: live.Name}, found: &live, path: addonPath(live.Name), resource: addonResource(live.Name)}
		if b.removing(p.path) {
			p.uninstall(spec.Fields{p.path: ""})
		} else if b.Desired.Addons != nil && !b.addonLacksCapacity(live) {
			p.await()
		}
	}
}

func (p *addonPlan) plan(capacity []string) {
	p.noteOrder()
	if role := p.want.RoleARN; role != "" && !slices.Contains(or(p.found, LiveAddon{}).roles(), role) && !p.checkPassedRole(p.path, role) {
		return
	}
	broken := p.found != nil && (p.found.Status == StatusCreateFailed || p.found.Status == StatusDeleteFailed)
	switch live := p.found; {
	case live == nil:
		p.install(capacity)
	case live.Status == StatusDeleting && p.marked(p.watchMark()) == "" && !p.pending[p.path]:
		p.await() // the drift policy says what follows
	case live.Status == StatusDeleting:
		gone := p.await()
		p.found = nil
		p.require(p.install(capacity), gone)
	case broken && (p.Owner.Owns(live.Tags) || len(p.changes(p.sets(p.path))) > 0):
		// Preserving the software spares a self-managed copy that the add-on failed to take over.
		cure := p.deleteStep(true)
		cure.Note, cure.Cures = "The add-on is "+live.Status+", and is installed again.", stepID("create-addon", p.resource)
		cure.Sets, cure.Marks = spec.Fields{p.path: ""}, map[string]string{p.watchMark(): "yes"}
		if p.want.Name == AddonEBS {
			cure.Sets[ebsPath] = "false"
		}
		p.found = nil
		if create := p.install(capacity); create != "" {
			p.require(create, p.add(cure))
		}
	case broken:
	default:
		p.change()
	}
}

// watchMark is set after a failure, so that the next attempt is followed to its end.
func (p *addonPlan) watchMark() string { return "cluster/addon-watch/" + p.want.Name }

// install creates the add-on at the first level that offers it, and takes it through the later hops.
func (p *addonPlan) install(capacity []string) string {
	levels := p.levels()
	level := slices.IndexFunc(levels, func(v spec.Version) bool { return p.offer.For[v].Resolve(p.want.Version) != "" })
	// New nodes may wait for the last hop, and what is installed before a rollback would have to follow it.
	if last := len(p.hops); (p.rollingBack() || len(capacity) > 0) && p.offer.For[levels[last]].Resolve(p.want.Version) != "" {
		level = last
	}
	if len(p.offer.For) == 0 {
		return "" // the Kubernetes version is itself refused
	}
	if level < 0 {
		p.refuseVersion(levels[len(levels)-1])
		return ""
	}
	settings, after := p.settings(p.offer.For[levels[level]].Resolve(p.want.Version))
	moves, ok := p.moves(settings.Version)
	if !ok || !p.checkConfiguration(settings.Version) {
		return ""
	}
	sets := p.sets(p.path)
	if p.want.Name == AddonEBS {
		maps.Copy(sets, p.sets(ebsPath))
	}
	step := Step{
		Action: "create-addon", Resource: p.resource, After: slices.Concat(after, capacity), NeedsIdle: true, Sets: sets,
		Changes: []Change{change(p.path.Field("version"), nil, settings.Version)}, Makes: []Item{{KindAddon, p.want.Name}},
		Marks: map[string]string{p.reachedMark(): settings.Version, p.watchMark(): ""},
	}
	step.Changes = append(step.Changes, p.settingChanges(settings)...)
	noWait := !addonIsEarly(p.want.Name) && !p.hasCapacity() && p.marked(p.watchMark()) == ""
	if p.live != nil && noWait && len(capacity) == 0 {
		step.Note = "It will wait for capacity."
	} else if p.live != nil && len(p.Observed.Groups) > 0 && (p.want.Name == "coredns" || p.want.Name == "kube-proxy" || p.want.Name == AddonCNI) {
		step.Note = "It takes over the copy that came with the cluster, and overwrites edits made to that through Kubernetes."
	}
	step.Call = CreateAddon{AddonSettings: settings, Tags: p.softwareTags(""), NoWait: noWait}
	id := p.atLevel(step, level)
	if addonIsEarly(p.want.Name) && level == 0 {
		p.beforeNodes = append(p.beforeNodes, id)
	}
	p.warnOfOldNodes()
	p.upgrades(slices.DeleteFunc(moves, func(m addonMove) bool { return m.level <= level }), settings, id, false)
	return id
}

// atLevel adds a step between the hop that leads to the level and the next.
func (p *addonPlan) atLevel(step Step, level int) string {
	step.After = append(step.After, p.createClusterID())
	if level > 0 {
		step.After = append(step.After, p.hopID(p.hops[level-1]))
	}
	id := p.add(step)
	// An add-on that may wait for capacity does not hold up the hop.
	if level < len(p.hops) && (step.Action != "create-addon" || addonIsEarly(p.want.Name)) {
		p.require(p.hopID(p.hops[level]), id)
	}
	return id
}

// change updates an add-on that exists.
func (p *addonPlan) change() {
	live := p.found
	moves, ok := p.moves(live.Version)
	if !ok {
		return
	}
	settings, after := p.settings(live.Version)
	reconfigure := cmp.Or(settings.Configuration, addonNoSettings) != cmp.Or(live.Configuration, addonNoSettings)
	differs := reconfigure || settings.Roles != nil || settings.WebRole != live.WebRole
	// Settings that only a later version takes go with the move to it.
	late := reconfigure && len(moves) > 0 && p.verdict(live.Version) != ""
	var previous string
	if differs || len(moves) > 0 || !p.addonLacksCapacity(*live) {
		previous = p.await()
	}
	if live.Status == StatusCreating && addonIsEarly(live.Name) {
		p.beforeNodes = append(p.beforeNodes, previous)
	}
	if differs && !late {
		if reconfigure && !p.checkConfiguration(live.Version) {
			return
		}
		previous = p.atLevel(Step{
			Action: "configure-addon", Resource: p.resource, After: append(after, previous), NeedsIdle: true,
			Sets: p.sets(p.path.Field("configuration"), p.path.Field("roleArn")), Changes: p.settingChanges(settings),
			Note: "The add-on's pods restart.", Call: UpdateAddon{AddonSettings: settings, Overwrite: true},
		}, 0)
		if live.Name == AddonCNI {
			p.beforeNodes = append(p.beforeNodes, previous)
			p.warnOfOldNodes()
		}
	}
	for _, id := range p.upgrades(moves, settings, previous, late) {
		p.require(id, after...)
	}
}

// upgrades adds a step for each move. If late, the settings go with the first version that takes them.
func (p *addonPlan) upgrades(moves []addonMove, settings AddonSettings, previous string, late bool) (ids []string) {
	for i, m := range moves {
		step := Step{
			Action: "update-addon", Resource: p.resource, After: []string{previous}, NeedsIdle: true, Windowed: !p.rollingBack(),
			Changes: []Change{change(p.path.Field("version"), m.from, m.to)}, Marks: map[string]string{p.reachedMark(): m.to},
			Note: "The add-on's pods restart.", Sets: spec.Fields{},
		}
		step.ID = stepID(step.Action, step.Resource) + " " + string(p.levels()[m.level])
		call := UpdateAddon{AddonSettings: settings}
		switch {
		case late && p.verdict(m.to) != "" && i < len(moves)-1:
			call.AddonSettings = AddonSettings{Name: settings.Name, Configuration: p.found.Configuration, WebRole: p.found.WebRole}
		case !p.checkConfiguration(m.to):
			return ids
		case late:
			step.Sets, late, call.Overwrite = p.sets(p.path.Field("configuration"), p.path.Field("roleArn")), false, true
			step.Changes = append(step.Changes, p.settingChanges(settings)...)
		}
		if m.to == p.want.Version {
			maps.Copy(step.Sets, p.sets(p.path.Field("version")))
		}
		call.Version = m.to
		step.Call = call
		previous = p.atLevel(step, m.level)
		ids = append(ids, previous)
	}
	return ids
}

// await follows what EKS is doing to the add-on, and returns the step, if there is one.
func (p *addonPlan) await() string {
	step := Step{Resource: p.resource, Foreign: !p.Owner.Owns(p.found.Tags), Await: &Handle{Name: p.found.Name}}
	switch p.found.Status {
	case StatusCreating:
		step.Action, step.Await.Kind = "create-addon", AwaitAddonActive
		if step.Foreign {
			step.Await.Kind = AwaitAddonSettled
		}
	case StatusDeleting:
		step.Action, step.Await.Kind = "delete-addon", AwaitAddonGone
		step.Foreign = !p.want.Uninstall && !p.removing(p.path) && !p.pending[p.path]
	case StatusUpdating:
		followed := slices.ContainsFunc(p.Running, func(r Running) bool { return r.Lane == p.resource && r.ID != stepID("await-addon", p.resource) }) ||
			slices.ContainsFunc(p.Observed.Updates, func(u Update) bool { return u.Handle.Kind == AwaitAddonUpdate && u.Handle.Name == p.found.Name })
		if followed {
			return ""
		}
		step.Action, step.Await.Kind, step.Foreign = "await-addon", AwaitAddonSettled, true
	default:
		return ""
	}
	if step.Foreign {
		step.Actor = p.actorOf(map[string]string{StatusCreating: "CreateAddon", StatusDeleting: "DeleteAddon", StatusUpdating: "UpdateAddon"}[p.found.Status], p.path)
	}
	return p.add(step)
}

func (p *addonPlan) uninstall(sets spec.Fields) {
	if p.found == nil {
		return
	}
	if p.found.Status == StatusDeleting {
		p.await()
		return
	}
	step := p.deleteStep(false)
	if p.found.Status == StatusUpdating {
		step.After = []string{p.await()}
	}
	step.Impact, step.Note, step.Sets = Destructive, "The add-on's software is removed from the cluster.", sets
	id := p.add(step)
	for _, role := range p.found.roles() {
		p.releaseRole(role, id)
	}
}

func (p *addonPlan) deleteStep(preserve bool) Step {
	return Step{
		Action: "delete-addon", Resource: p.resource, NeedsIdle: true, Once: true, Subject: p.found.ARN,
		Changes: []Change{change(p.path.Field("version"), p.found.Version, nil)},
		Call:    DeleteAddon{Name: p.found.Name, Preserve: preserve}, Removes: []Item{{KindAddon, p.found.Name}},
	}
}
