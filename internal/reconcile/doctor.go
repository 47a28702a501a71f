package reconcile

import (
	"context"

	"github.com/eksward/eksward/internal/plan"
)

// Doctor says why a cluster does not work, from AWS's side.
func (s *Service) Doctor(ctx context.Context, name string) ([]plan.Finding, error) {
	p, err := s.look(ctx, name)
	if err != nil {
		return nil, err
	}
	p.plan()
	findings := []plan.Finding{}
	for _, issue := range p.result.Unhealthy {
		findings = append(findings, plan.Finding{Check: "health", Severity: "error", Resource: "cluster/" + p.rec.Target.Cluster, Message: issue})
	}
	return findings, nil
}
