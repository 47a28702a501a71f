package ekssim

import (
	"slices"

	"github.com/eksward/eksward/internal/sandbox/sim"
)

func (s *Service) finishInstall(cl *cluster, a *addon, failure *Issue) {
	if cl.addons[a.kind.name] != a || a.now.Status != statusCreating {
		return
	}
	if failure != nil {
		a.change(s, func(v *Addon) { v.Status, v.Health = statusCreateFailed, health(failure) })
		s.emitOutcome(cl, a, "Creation", failure)
		return
	}
	a.waiting = true
	s.refreshAddons(cl)
	if !a.waiting {
		return
	}
	s.w.After(a.now.CreatedAt.Add(joinTimeout).Sub(s.w.Now()), func() {
		if a.waiting && cl.addons[a.kind.name] == a {
			a.waiting = false
			s.setAddonHealth(cl, a, s.addonProblem(cl, a))
		}
	})
}

// refreshAddons follows a change in what the cluster's add-ons depend on.
func (s *Service) refreshAddons(cl *cluster) {
	for _, a := range sortedValues(cl.addons) {
		switch issue := s.addonProblem(cl, a); {
		case a.waiting && issue == nil:
			a.waiting = false
			a.change(s, func(v *Addon) { v.Status, v.ModifiedAt = statusActive, s.now() })
			s.emitOutcome(cl, a, "Creation", nil)
		case a.now.Status == statusActive && issue != nil, a.now.Status == statusDegraded && issue == nil:
			s.setAddonHealth(cl, a, issue)
		}
	}
}

func (s *Service) setAddonHealth(cl *cluster, a *addon, issue *Issue) {
	status, event := statusActive, "Health Restored"
	if issue != nil {
		status, event = statusDegraded, "Health Degraded"
	}
	a.change(s, func(v *Addon) { v.Status, v.Health, v.ModifiedAt = status, health(issue), s.now() })
	s.emit(cl, a, event)
}

func (s *Service) addonProblem(cl *cluster, a *addon) *Issue {
	var message string
	switch {
	case a.kind.needsNodes && !cl.hasNodes() && (a.kind.name != "coredns" || !cl.runsOnFargate(a.now.NamespaceConfig.Namespace)):
		message = "The add-on is unhealthy because all deployments have all pods unscheduled: no nodes available to schedule pods"
	case a.kind.name == "aws-ebs-csi-driver" && !s.hasCredentials(cl, a):
		message = "The add-on is unhealthy because it doesn't have the desired number of replicas."
	default:
		return nil
	}
	return &Issue{"InsufficientNumberOfReplicas", message, []string{a.kind.name}}
}

// hasCredentials tells whether an add-on's pods have a role: their own, or a node's with the right policy.
func (s *Service) hasCredentials(cl *cluster, a *addon) bool {
	agent := cl.addons["eks-pod-identity-agent"] != nil || cl.selfManaged["eks-pod-identity-agent"] || cl.now.ComputeConfig.Enabled
	if a.now.ServiceAccountRoleARN != "" || (agent && cl.identityFor(a.now.NamespaceConfig.Namespace, a.kind.serviceAccount) != nil) {
		return true
	}
	return slices.ContainsFunc(sortedValues(cl.groups), func(g *nodegroup) bool {
		role, _ := s.iam.Role(g.now.NodeRole)
		return role.HasPolicy(lastPart(a.kind.policy)) || role.HasPolicy(lastPart(a.kind.policy)+"V2")
	})
}

func (s *Service) emitOutcome(cl *cluster, a *addon, operation string, failure *Issue) {
	if failure != nil {
		s.emit(cl, a, operation+" Failed")
		return
	}
	s.emit(cl, a, operation+" Succeeded")
}

// emit names the add-on by its ARN alone, since AWS documents no detail for these events.
func (s *Service) emit(cl *cluster, a *addon, what string) {
	s.w.Emit(sim.Event{Scope: cl.Scope, Source: "aws.eks", DetailType: "EKS Addon " + what, Resources: []string{a.now.ARN}, Detail: map[string]any{}})
}
