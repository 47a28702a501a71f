package eksops

import (
	"context"

	"github.com/eksward/eksward/internal/plan"
)

// Observe reads the cluster and what belongs to it. The result is whole, or there is
// none. It may share memory with req.Previous, so neither is to be changed.
func (c *Client) Observe(ctx context.Context, req Request) (*plan.Observed, error) {
	if req.Previous == nil {
		req.Depth = max(req.Depth, Full)
	}
	// Known updates are read first: whatever is read after an update has ended shows its result.
	updates := c.newUpdateSearch(req)
	if err := updates.describeKnown(ctx); err != nil {
		return nil, err
	}
	o := &plan.Observed{}
	if req.Depth == Light {
		o.Infra = req.Previous.Infra
	}
	for _, read := range []func(context.Context, Request, *plan.Observed) error{
		c.observeCluster, c.observeGroups, updates.observe, c.observeInsights, c.observeTemplates,
		c.observeSubnets, c.observeCatalog, c.observeInfra, c.observeSoftware,
	} {
		if err := read(ctx, req, o); err != nil {
			return nil, err
		}
	}
	return o, nil
}
