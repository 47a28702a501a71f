package plan

import (
	"cmp"
	"net/netip"
	"slices"
)

// deleteNetwork removes the way out once nothing needs it (drained), the subnets
// once nothing is in them (vacated), and the VPC after all else (emptied).
func (t *teardown) deleteNetwork(drained, vacated, emptied []string) {
	nats := t.deleteParts(KindNAT, drained)
	t.deleteParts(KindAddress, nats)
	tables := t.deleteParts(KindRouteTable, drained)
	egress := t.deleteParts(KindEgressGateway, drained)
	gateways := t.deleteParts(KindGateway, slices.Concat(drained, nats, vacated))
	subnets := t.deleteParts(KindSubnet, slices.Concat(vacated, nats))
	t.deleteParts(KindRange, subnets)
	t.deleteParts(KindVPC, slices.Concat(vacated, emptied, tables, egress, gateways, subnets))
}

func (t *teardown) deleteParts(kind string, after []string) (steps []string) {
	for _, p := range t.networkParts(kind) {
		if kind == KindRange && !t.rangeGoesAlone(p) {
			continue
		}
		name := p.ID
		if kind == KindRange {
			name = p.CIDR
		}
		s := teardownStep(kind, name, cmp.Or(p.Tags["Name"], p.ID), DeleteNetworkPart{Item: p.Item, VPC: p.VPC}, after)
		s.Removes = []Item{p.Item}
		if kind == KindNAT && p.Status == StatusDeleting {
			s.Call, s.Once, s.After, s.Await = nil, false, nil, &Handle{Kind: AwaitNATGone, ID: p.ID}
		}
		steps = append(steps, t.addUnlessBlocked(s, p.Item, t.partBlockers(p)))
	}
	return steps
}

// rangeGoesAlone tells whether a range needs a step: it is on the user's VPC, and nobody else has built on it.
func (t *teardown) rangeGoesAlone(r NetworkPart) bool {
	block, _ := netip.ParsePrefix(r.CIDR)
	for _, p := range t.Observed.Infra.Network.Parts {
		used, _ := netip.ParsePrefix(p.CIDR)
		switch {
		case p.ID == r.VPC && p.ours(t.Owner):
			return false
		case p.Kind == KindSubnet && p.VPC == r.VPC && !p.ours(t.Owner) && used.Overlaps(block):
			t.Result.Stays = append(t.Result.Stays, "The range "+r.CIDR+" of "+r.VPC+": "+p.ID+" uses it.")
			return false
		}
	}
	return true
}

// partBlockers names what others have put in the way of a part's deletion.
func (t *teardown) partBlockers(p NetworkPart) (blockers []string) {
	others := t.leftovers(ClaimOther, KindInterface, KindSecurityGroup, KindEndpoint)
	for _, l := range slices.Concat(others, t.keptGroups) {
		if l.Subnet == p.ID || p.Kind == KindGateway && l.Public && l.VPC == p.VPC || l.VPC == p.ID && l.Kind != KindInterface {
			blockers = append(blockers, l.String())
		}
	}
	for _, other := range t.Observed.Infra.Network.Parts {
		if other.VPC == p.ID && !other.ours(t.Owner) && !other.Main && other.Kind != KindRange {
			blockers = append(blockers, other.Kind+" "+other.ID)
		}
	}
	return blockers
}
