package ekssim

import (
	"strings"
	"time"
)

const (
	upgradeTime    = 660 * time.Second
	rollbackWindow = 7 * 24 * time.Hour
	maxSkew        = 3
)

func (s *Service) updateClusterVersion(c *call) (any, error) {
	var in struct {
		Version        string
		Force          bool
		RollbackConfig struct{ TimeoutMinutes *int }
	}
	if err := c.decode(&in); err != nil {
		return nil, err
	}
	cl, err := s.findIdle(c, "VersionUpdate")
	if err != nil {
		return nil, err
	}
	if minutes := valueOr(in.RollbackConfig.TimeoutMinutes, 720); minutes < 120 || minutes > 10080 {
		return nil, invalidParameter("rollbackConfig.timeoutMinutes must be between 120 and 10080.")
	}
	kind, category, check, window := "VersionUpdate", upgradeReadiness, s.checkUpgrade, rollbackWindow
	switch minorOf(in.Version) - minorOf(cl.now.Version) {
	case 1:
	case -1:
		kind, category, check, window = "VersionRollback", rollbackReadiness, s.checkRollback, 0
	default:
		return nil, invalidParameter("Unsupported Kubernetes minor version update from %s to %s", cl.now.Version, in.Version)
	}
	if err := check(c, cl, in.Version); err != nil {
		return nil, err
	}
	if !in.Force {
		if err := s.checkInsights(c, cl, category); err != nil {
			return nil, err
		}
	}
	return s.updateCluster(c, cl, s.versionChange(cl, kind, in.Version, window)), nil
}

func (s *Service) versionChange(cl *cluster, kind, to string, window time.Duration) clusterChange {
	version, _ := s.version(to) // checked by the caller
	return clusterChange{
		kind: kind, took: upgradeTime,
		params: []UpdateParam{param("Version", to), param("PlatformVersion", version.platform())},
		apply: func(v *Cluster) {
			v.Version, v.PlatformVersion, cl.rollbackUntil = to, version.platform(), s.w.Now().Add(window)
			s.watchSupport(cl)
		},
	}
}

func (s *Service) checkUpgrade(c *call, cl *cluster, to string) error {
	if _, ok := s.version(to); !ok {
		return invalidParameter("unsupported Kubernetes version %s", to)
	}
	if lagging := cl.groupsWhere(func(minor int) bool { return minor < minorOf(to)-maxSkew }); lagging != "" {
		return invalidParameter("Nodegroups %s must be updated to match cluster version %s before updating cluster version", lagging, cl.now.Version)
	}
	if lagging := cl.groupsWhere(func(minor int) bool { return minor < minorOf(cl.now.Version) }); lagging != "" {
		if _, strict := s.w.Strike(FaultStrictSkew, c.Target()); strict {
			return invalidParameter("Nodegroups %s must be updated to match cluster version %s before updating cluster version", lagging, cl.now.Version)
		}
	}
	free := 0
	subnets, err := s.subnets(cl.Scope, cl.now.VPC.SubnetIDs)
	for _, subnet := range subnets {
		free += subnet.FreeAddresses
	}
	if err == nil && free < 5 {
		return invalidRequest("The cluster's subnets do not have the 5 free IP addresses that an upgrade needs.")
	}
	return err
}

func (s *Service) canRollBack(cl *cluster) bool { return s.w.Now().Before(cl.rollbackUntil) }

func (s *Service) checkRollback(_ *call, cl *cluster, to string) error {
	if !s.canRollBack(cl) {
		return invalidParameter("Unsupported Kubernetes minor version update from %s to %s: only a cluster that was upgraded in the last 7 days can be rolled back", cl.now.Version, to)
	}
	if ahead := cl.groupsWhere(func(minor int) bool { return minor > minorOf(to) }); ahead != "" {
		return invalidRequest("Nodegroups %s must be rolled back to version %s before the cluster is", ahead, to)
	}
	return s.checkSupport(to, cl.now.UpgradePolicy.SupportType)
}

// groupsWhere names the groups that run, or are moving to, a minor that passes the test.
func (cl *cluster) groupsWhere(test func(minor int) bool) string {
	var names []string
	for _, g := range sortedValues(cl.groups) {
		if test(minorOf(g.now.Version)) || (g.rollingTo != "" && test(minorOf(g.rollingTo))) {
			names = append(names, g.now.Name)
		}
	}
	return strings.Join(names, ",")
}

// watchSupport upgrades the control plane, and nothing else, once its version has expired.
func (s *Service) watchSupport(cl *cluster) {
	v, _ := s.version(cl.now.Version)
	var check func()
	check = func() {
		_, hasNext := s.version(minorName(v.minor + 1))
		switch {
		case s.regions[cl.Scope][cl.now.Name] != cl || cl.now.Version != v.name():
		case cl.now.UpgradePolicy.SupportType == "EXTENDED" && s.w.Now().Before(v.extendedEnds):
			s.w.After(v.extendedEnds.Sub(s.w.Now()), check)
		case cl.now.Status != statusActive || !hasNext:
			s.w.After(24*time.Hour, check)
		default:
			ch := s.versionChange(cl, "VersionUpdate", minorName(v.minor+1), 0)
			startUpdate(s, "UpdateClusterVersion", cl.now.Name, &cl.lane, &cl.record, clusterStatus, ch)
		}
	}
	s.w.After(v.standardEnds.Sub(s.w.Now()), check)
}
