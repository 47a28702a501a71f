package eksops

import (
	"context"
	"errors"
	"slices"

	"github.com/eksward/eksward/internal/plan"
)

// softwareRead is one observation of the software. What it does not read afresh
// it takes from the last one, which it never writes to.
type softwareRead struct {
	*Client
	Request
	o        *plan.Observed
	s        *plan.Software
	previous plan.Software
}

// observeSoftware fills o.Software. The cluster and its groups have been read.
func (c *Client) observeSoftware(ctx context.Context, req Request, o *plan.Observed) error {
	r := softwareRead{Client: c, Request: req, o: o, s: &o.Software}
	last := orZero(req.Previous)
	if r.previous = last.Software; !orZero(last.Cluster).CreatedAt.Equal(orZero(o.Cluster).CreatedAt) {
		// What was in another cluster went with it. What was around it is still there.
		r.previous = plan.Software{Karpenter: last.Software.Karpenter, OldProviders: last.Software.OldProviders}
		if p := last.Software.Provider; p != nil && c.Owner.Owns(p.Tags) {
			r.previous.OldProviders = append(slices.Clone(r.previous.OldProviders), *p)
		}
	}
	o.Software = plan.Software{}
	for _, read := range []func(context.Context) error{
		r.addons, r.offers, r.entries, r.unknownPolicies, r.identities, r.profiles, r.publicSubnets, r.provider, r.karpenter,
	} {
		if err := read(ctx); err != nil {
			return err
		}
	}
	slices.Sort(o.Software.Read)
	return nil
}

// wants tells whether to read a kind, given whether the spec manages it.
func (r *softwareRead) wants(kind string, managed bool) bool {
	switch r.Depth {
	case Light:
		return managed
	case Full:
		return managed || r.made(kind) || r.hasRoleFor(kind)
	}
	return true
}

// hasRoleFor tells whether something of the kind may use a generated role. One that seems unused is deleted.
func (r *softwareRead) hasRoleFor(kind string) bool {
	for _, role := range r.o.Infra.Roles {
		switch plan.RoleKind(role.Tags[plan.PartTag]) {
		case plan.RolePod, plan.RoleKarpenter:
			if kind == plan.KindAddon || kind == plan.KindIdentity {
				return true
			}
		case plan.RoleFargate:
			if kind == plan.KindProfile {
				return true
			}
		}
	}
	return false
}

// made tells whether the inventory has something of one of the kinds.
func (r *softwareRead) made(kinds ...string) bool {
	return slices.ContainsFunc(r.Inventory, func(item plan.Item) bool { return slices.Contains(kinds, item.Kind) })
}

// inCluster reads a kind that lives in the cluster, or carries it over. A
// cluster that is being created, or is gone, has none.
func inCluster[T any](r *softwareRead, kind string, wanted bool, previous []T, read func() ([]T, error)) ([]T, error) {
	c := r.o.Cluster
	if c == nil || c.Status == plan.StatusCreating || c.Status == plan.StatusPending || c.Status == plan.StatusFailed {
		r.s.Read = append(r.s.Read, kind)
		return nil, nil
	}
	// A deletion has to look only for profiles: the rest goes with the cluster.
	leaving := c.Status == plan.StatusDeleting || r.Depth == Teardown && kind != plan.KindProfile
	switch {
	case c.Status == plan.StatusDeleting && kind == plan.KindProfile:
		r.s.Read = append(r.s.Read, kind)
		return nil, nil
	case wanted && !leaving:
		r.s.Read = append(r.s.Read, kind)
		return read()
	case (r.Depth == Light || leaving) && r.previous.Knows(kind):
		r.s.Read = append(r.s.Read, kind)
		return previous, nil
	}
	return nil, nil
}

// describeEach describes what a list named, in order, and skips what has gone since.
func describeEach[T any](names []string, describe func(name string) (T, error)) ([]T, error) {
	var all []T
	for _, name := range sortedSet(names) {
		one, err := describe(name)
		if absent(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, one)
	}
	return all, nil
}

func (c *Client) doSoftware(ctx context.Context, call plan.Call, intent Intent) (Outcome, error) {
	for _, do := range []doHook{c.doAddon, c.doAccess, c.doIdentity, c.doProfile, c.doProvider, c.doKarpenter} {
		if outcome, err := do(ctx, call, intent); !errors.Is(err, errNotMine) {
			return outcome, err
		}
	}
	return Outcome{}, errNotMine
}

func (c *Client) pollSoftware(ctx context.Context, h plan.Handle) (Progress, error) {
	switch h.Kind {
	case plan.AwaitAddonActive, plan.AwaitAddonSettled, plan.AwaitAddonGone:
		addon, err := c.describeAddon(ctx, h.Name)
		return c.softwareProgress(h, addon.Status, addon.Issues, err)
	case plan.AwaitProfileActive, plan.AwaitProfileSettled, plan.AwaitProfileGone:
		profile, err := c.describeProfile(ctx, h.Name)
		return c.softwareProgress(h, profile.Status, profile.Issues, err)
	}
	return Progress{}, errNotMine
}

// softwareProgress judges a status for a creation, a deletion, or a wait for any status that lasts.
func (c *Client) softwareProgress(h plan.Handle, status string, issues []plan.Issue, err error) (Progress, error) {
	creating := h.Kind == plan.AwaitAddonActive || h.Kind == plan.AwaitProfileActive
	switch {
	case absent(err) && creating:
		return Progress{State: Missing}, nil
	case absent(err):
		return Progress{State: Succeeded}, nil
	case err != nil:
		return Progress{}, err
	case creating && status != "UPDATE_FAILED":
		return creationProgress(status, issues), nil
	case h.Kind == plan.AwaitAddonGone, h.Kind == plan.AwaitProfileGone:
		return c.deletionProgress(h, status, issues), nil
	case status == plan.StatusCreating, status == plan.StatusDeleting, status == plan.StatusUpdating:
		return Progress{State: Running}, nil
	}
	return Progress{State: Succeeded}, nil
}

// softwareMade is the outcome of a call that creates an item.
func softwareMade(kind, id string, await *plan.Handle, err error) (Outcome, error) {
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Await: await, Created: []plan.Item{{Kind: kind, ID: id}}}, nil
}
