package eksops

import (
	"context"

	"github.com/eksward/eksward/internal/plan"
)

// observeInfra fills o.Infra. The cluster and its groups have been read.
func (c *Client) observeInfra(ctx context.Context, req Request, o *plan.Observed) (err error) {
	if req.Depth == Light { // Observe has kept the previous reading
		return nil
	}
	var infra plan.Infra
	if infra.Network, err = c.observeNetwork(ctx, req, o); err != nil {
		return err
	}
	if infra.Roles, err = c.observeRoles(ctx, req); err != nil {
		return err
	}
	if req.Depth == Teardown {
		if infra.Leftovers, err = c.observeLeftovers(ctx, req, o.Cluster, infra.Network); err != nil {
			return err
		}
	}
	o.Infra = infra
	return nil
}

func (c *Client) doInfra(ctx context.Context, call plan.Call, intent Intent) (Outcome, error) {
	switch call := call.(type) {
	case plan.MakeVPC:
		return c.makeVPC(ctx, call, intent)
	case plan.AddRange:
		return c.addRange(ctx, call)
	case plan.MakeSubnet:
		return c.makeSubnet(ctx, call, intent)
	case plan.MakeGateway:
		return c.makeGateway(ctx, call, intent)
	case plan.MakeEgressGateway:
		return c.makeEgressGateway(ctx, call, intent)
	case plan.MakeAddress:
		return c.makeAddress(ctx, call, intent)
	case plan.MakeNAT:
		return c.makeNAT(ctx, call, intent)
	case plan.MakeRouteTable:
		return c.makeRouteTable(ctx, call, intent)
	case plan.DeleteNetworkPart:
		return c.deleteNetworkPart(ctx, call)
	case plan.MakeRole:
		return c.makeRole(ctx, call)
	case plan.DeleteRole:
		return Outcome{}, c.deleteRole(ctx, call.Name)
	case plan.DeleteLeftover:
		return Outcome{}, unlessAbsent(c.deleteLeftover(ctx, call))
	case plan.TerminateInstances:
		return c.terminateInstances(ctx, call)
	}
	return Outcome{}, errNotMine
}

func (c *Client) pollInfra(ctx context.Context, h plan.Handle) (Progress, error) {
	switch h.Kind {
	case plan.AwaitVPCReady, plan.AwaitRangeReady:
		return c.pollVPC(ctx, h)
	case plan.AwaitNATAvailable, plan.AwaitNATGone:
		return c.pollNAT(ctx, h)
	case plan.AwaitInterfaceFree:
		return c.pollInterface(ctx, h.ID)
	case plan.AwaitInstancesGone:
		return c.pollInstances(ctx, h.ID)
	}
	return Progress{}, errNotMine
}

// inventoryOf lists the ids of one kind that the record is known to have made.
func inventoryOf(req Request, kind string) (ids []string) {
	for _, item := range req.Inventory {
		if item.Kind == kind {
			ids = append(ids, item.ID)
		}
	}
	return ids
}
