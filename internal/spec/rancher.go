package spec

import (
	"cmp"
	"reflect"
)

const (
	rancherConfigVersion  = "eks.cattle.io/v1"
	rancherConfigKind     = "EKSClusterConfig"
	rancherClusterVersion = "management.cattle.io/v3"
)

// decodeRancher reads one of Rancher's kinds into d, and tells whether it describes an EKS cluster.
func (c *checker) decodeRancher(top []mapEntry, kind string, d *Document) bool {
	c.rancher = true
	name := childNode(entryNamed(top, "metadata").value, "name")
	config := entryNamed(top, "spec")
	if isBlankNode(config.value) {
		c.fail("spec", "missing; export the whole object with kubectl get -o yaml")
		return false
	}
	if kind == KindCluster {
		outer := c.entries("spec", config.value)
		if display := entryNamed(outer, "displayName").value; !isBlankNode(display) {
			name = display
		}
		config = entryNamed(outer, "eksConfig")
		if isBlankNode(config.value) {
			// Rancher's list of clusters always holds its own, and often other providers'.
			if c.prefix != "" {
				c.warn("spec", "skipped %s: it has no eksConfig, so it is not an EKS cluster", shown(nodeText(name)))
			} else {
				c.fail("spec.eksConfig", "missing, so this is not an EKS cluster; export one that Rancher runs on EKS")
			}
			return false
		}
		c.specPath, c.lines["spec"] = "spec.eksConfig", config.line
	}
	c.decode("spec", config.value, reflect.ValueOf(&d.Spec).Elem(), fieldRule{})

	c.form("spec.displayName", d.Spec.DisplayName, nameForm)
	c.failed["metadata.name"] = c.failed["spec.displayName"]
	c.lines["metadata.name"] = c.lines["spec.displayName"]
	if d.Spec.DisplayName == "" && name != nil {
		c.lines["metadata.name"] = name.Line
	}
	d.Metadata.Name, d.Spec.DisplayName = cmp.Or(d.Spec.DisplayName, nodeText(name)), ""
	if d.Metadata.Name == "" {
		c.fail("spec.displayName", "missing; give the cluster's name in EKS")
	}

	if setFalse(d.Spec.SecretsEncryption) {
		dropIgnored(c, "spec.kmsKey", &d.Spec.KMSKey, "secretsEncryption is false")
	}
	for i := range d.Spec.NodeGroups {
		c.adaptRancherGroup(itemPath("spec.nodeGroups", i), &d.Spec.NodeGroups[i])
	}
	return true
}

// adaptRancherGroup removes what Rancher's UI writes and Rancher itself ignores.
func (c *checker) adaptRancherGroup(path string, g *NodeGroup) {
	if c.lines[path+".version"] == 0 {
		g.Version = Keep
	}
	if g.DiskSize != nil && *g.DiskSize == 0 {
		g.DiskSize = nil
	}
	if t := g.LaunchTemplate; t != nil && t.ID == "" && t.Name == "" && (t.Version == "" || t.Version == "0") {
		g.LaunchTemplate = nil
	}
	if t := g.LaunchTemplate; t != nil {
		if t.Version == "0" {
			t.Version = ""
		}
		const why = "the group has its own launchTemplate"
		dropIgnored(c, path+".diskSize", &g.DiskSize, why)
		dropIgnored(c, path+".instanceType", &g.InstanceType, why)
		dropIgnored(c, path+".ec2SshKey", &g.EC2SSHKey, why)
		dropIgnored(c, path+".imageId", &g.ImageID, why)
		dropIgnored(c, path+".userData", &g.UserData, why)
		if len(g.ResourceTags) > 0 {
			dropIgnored(c, path+".resourceTags", &g.ResourceTags, why)
		}
	}
	g.SpotInstanceTypes = c.setOf(path+".spotInstanceTypes", g.SpotInstanceTypes, instanceTypeForm)
	switch {
	case len(g.SpotInstanceTypes) == 0:
	case setTrue(g.RequestSpotInstances):
		dropIgnored(c, path+".instanceType", &g.InstanceType, "the group uses spotInstanceTypes")
	default:
		dropIgnored(c, path+".spotInstanceTypes", &g.SpotInstanceTypes, "requestSpotInstances is not true")
	}
}

func dropIgnored[T any](c *checker, path string, field *T, why string) {
	if v := reflect.ValueOf(field).Elem(); !v.IsZero() {
		c.warn(path, "ignored, as in Rancher, because %s; remove it", why)
		v.SetZero()
	}
}
