package ekssim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/ec2sim"
)

func referenceTo(t *ec2sim.LaunchTemplate) *TemplateReference {
	if t == nil {
		return nil
	}
	return &TemplateReference{t.ID, t.Name, strconv.Itoa(t.Version)}
}

// readTemplate finds a version of a template, and refuses what a node group may not have in one.
func (s *Service) readTemplate(c *call, cl *cluster, ref TemplateReference) (*ec2sim.LaunchTemplate, error) {
	if (ref.ID == "") == (ref.Name == "") {
		return nil, invalidParameter("Either provide launch template ID or launch template name in the request.")
	}
	t, err := s.ec2.LaunchTemplate(cl.Scope, ref.ID, ref.Name, ref.Version)
	if err != nil {
		return nil, invalidParameter("Launch template could not be found : %v", err)
	}
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"a subnet", t.SubnetID != ""}, {"an IAM instance profile", t.InstanceProfile != ""}, {"a shutdown behavior", t.ShutdownBehavior != ""},
		{"hibernation", t.Hibernation}, {"a Spot request", t.MarketType == "spot"},
		{"security groups on both the instance and a network interface", len(t.SecurityGroups) > 0 && len(t.InterfaceGroups) > 0},
	} {
		if field.set {
			return nil, invalidParameter("Launch template %s should not specify %s.", t.ID, field.name)
		}
	}
	if _, ok := s.ec2.Image(cl.Scope, t.ImageID); t.ImageID != "" && !ok {
		return nil, invalidParameter("The image id '[%s]' does not exist", t.ImageID)
	}
	if t.KeyName != "" && !s.ec2.HasKeyPair(cl.Scope, t.KeyName) {
		return nil, invalidParameter("KeyPair %s not found", t.KeyName)
	}
	groups := slices.Concat(t.SecurityGroups, t.InterfaceGroups)
	if len(groups) == 0 {
		if _, ok := s.w.Strike(FaultNoDefaultGroup, c.Target()); ok {
			return nil, invalidRequest("You do not have access to a default security group in VPC %s. Specify a security group, and try again.", cl.now.VPC.VPCID)
		}
	}
	if f, ok := s.w.Strike(FaultRequireTags, c.Target()); ok && (!hasTag(t.Tags["instance"], f.Code) || !hasTag(t.Tags["volume"], f.Code)) {
		return nil, invalidRequest("You are not authorized to launch instances with this launch template: ec2:RunInstances is denied without the required tags.")
	}
	return &t, s.checkSecurityGroups(cl.Scope, cl.now.VPC.VPCID, groups)
}

// hasTag takes a blank key to mean any.
func hasTag(tags map[string]string, key string) bool {
	_, ok := tags[key]
	return ok || (key == "" && len(tags) > 0)
}

var (
	multipart = regexp.MustCompile(`(?i)content-type:\s*multipart/mixed;\s*boundary=`)
	tomlStart = regexp.MustCompile(`\A(\s*#.*\n)*\s*(\[\s*settings|settings\.)`)
)

// badUserData finds user data that EKS cannot merge with its own.
func badUserData(amiType string, t *ec2sim.LaunchTemplate) *Issue {
	if t == nil || t.UserData == "" {
		return nil
	}
	var format string
	switch family := familyOf(amiType); {
	case (family == familyAL2 || family == familyAL2023) && !multipart.MatchString(t.UserData):
		format = "MIME multipart"
	case family == familyBottlerocket && !tomlStart.MatchString(t.UserData):
		format = "TOML"
	case family == familyWindows && !strings.Contains(t.UserData, "<powershell>"):
		format = "PowerShell"
	default:
		return nil
	}
	return &Issue{"Ec2LaunchTemplateInvalidConfiguration", "User data was not in the " + format + " format.", []string{t.ID}}
}
