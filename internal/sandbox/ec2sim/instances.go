package ec2sim

import (
	"cmp"
	"time"
)

const terminateTime = 60 * time.Second

var (
	volumeKind   = &kind{"volume", "vol", "VolumeId", "volume-id", "volumeSet", "InvalidVolume.NotFound"}
	instanceKind = &kind{"instance", "i", "InstanceId", "instance-id", "reservationSet", "InvalidInstanceID.NotFound"}
)

type volume struct {
	meta
	Size      int    `xml:"size"`
	Zone      string `xml:"availabilityZone"`
	Status    string `xml:"status"`
	Type      string `xml:"volumeType"`
	Encrypted bool   `xml:"encrypted"`
	Created   string `xml:"createTime"`
}

var volumeFilters = filters[*volume]{
	"status":            func(v *volume) []string { return one(v.Status) },
	"availability-zone": func(v *volume) []string { return one(v.Zone) },
	"volume-type":       func(v *volume) []string { return one(v.Type) },
}

func (r *region) createVolume(p *params) (reply, error) {
	z, err := r.zone(p.Get("AvailabilityZone"))
	if err != nil {
		return nil, err
	}
	if p.Int("Size", 0) < 1 {
		return nil, missing("Size")
	}
	v := r.volumes.add(&volume{
		Size: p.Int("Size", 0), Zone: z.Name, Status: "available", Type: cmp.Or(p.Get("VolumeType"), "gp2"),
		Encrypted: p.Bool("Encrypted"), Created: r.now(),
	}, "", "", tagsFor(p, volumeKind))
	return reply{
		"volumeId": v.ID, "size": v.Size, "availabilityZone": v.Zone, "status": "creating", "volumeType": v.Type,
		"encrypted": v.Encrypted, "createTime": v.Created, "tagSet": v.Tags,
	}, nil
}

func (r *region) deleteVolume(p *params) (reply, error) {
	_, err := r.volumes.get(p.Get("VolumeId"))
	r.volumes.remove(p.Get("VolumeId"))
	return done, err
}

type instance struct {
	meta
	Image    string        `xml:"imageId"`
	Type     string        `xml:"instanceType"`
	State    instanceState `xml:"instanceState"`
	VPC      string        `xml:"vpcId,omitempty"`
	Subnet   string        `xml:"subnetId,omitempty"`
	Zone     string        `xml:"placement>availabilityZone"`
	IP       string        `xml:"privateIpAddress,omitempty"`
	Launched string        `xml:"launchTime"`
	Groups   []groupRef    `xml:"groupSet>item"`
	Profile  *profileRef   `xml:"iamInstanceProfile"`

	reservation, eni string
}

type profileRef struct {
	ARN string `xml:"arn"`
}

type instanceState struct {
	Code int    `xml:"code"`
	Name string `xml:"name"`
}

var running, shuttingDown, terminated = instanceState{16, "running"}, instanceState{32, "shutting-down"}, instanceState{48, "terminated"}

var instanceFilters = filters[*instance]{
	"vpc-id":              func(i *instance) []string { return one(i.VPC) },
	"subnet-id":           func(i *instance) []string { return one(i.Subnet) },
	"image-id":            func(i *instance) []string { return one(i.Image) },
	"instance-type":       func(i *instance) []string { return one(i.Type) },
	"instance-state-name": func(i *instance) []string { return one(i.State.Name) },
	"availability-zone":   func(i *instance) []string { return one(i.Zone) },
	"instance.group-id":   func(i *instance) []string { return each(i.Groups, func(g groupRef) string { return g.ID }) },
}

// runInstances takes any image id, since Amazon's public images are not simulated.
func (r *region) runInstances(p *params) (reply, error) {
	instanceType := cmp.Or(p.Get("InstanceType"), "t3.micro")
	if _, ok := catalogue()[instanceType]; !ok {
		return nil, refuse("InvalidParameterValue", "Invalid value '%s' for InstanceType.", instanceType)
	}
	if !p.Has("SubnetId") {
		return nil, refuse("VPCIdNotSpecified", "No default VPC for this user. Give a SubnetId.")
	}
	s, err := r.subnets.get(p.Get("SubnetId"))
	if err != nil {
		return nil, err
	}
	least, most := p.Int("MinCount", 0), p.Int("MaxCount", 0)
	if least < 1 || most < least {
		return nil, refuse("InvalidParameterValue", "MinCount must be at least 1, and no more than MaxCount.")
	}
	if s.Free < least {
		return nil, refuse("InsufficientFreeAddressesInSubnet", "There are not enough free addresses in subnet '%s' to satisfy the requested number of instances.", s.ID)
	}
	var started []*instance
	reservation := r.newID("r")
	for range min(most, s.Free) {
		n, err := r.addInterface(s.ID, "", r.groupsOrDefault(p, s.ID), tagsFor(p, interfaceKind))
		if err != nil {
			return nil, err
		}
		i := r.instances.add(&instance{
			Image: p.Get("ImageId"), Type: instanceType, State: running, VPC: s.VPC, Subnet: s.ID, Zone: s.Zone,
			IP: n.IP, Launched: r.now(), Groups: n.Groups, reservation: reservation, eni: n.ID,
		}, "", s.VPC, tagsFor(p, instanceKind))
		if arn := p.Get("IamInstanceProfile.Arn"); arn != "" {
			i.Profile = &profileRef{arn}
		}
		n.hold(r.w)
		n.Managed, n.Attachment.Instance, n.public = false, i.ID, s.MapPublicIP
		started = append(started, i)
	}
	return reply{"reservationId": reservation, "ownerId": r.Account, "instancesSet>item": started}, nil
}

func (r *region) describeInstances(p *params) (reply, error) {
	type reservation struct {
		ID        string      `xml:"reservationId"`
		Owner     string      `xml:"ownerId"`
		Instances []*instance `xml:"instancesSet>item"`
	}
	instances, next, err := r.instances.find(p, nil)
	var all []reservation
	for _, i := range instances {
		if len(all) == 0 || all[len(all)-1].ID != i.reservation {
			all = append(all, reservation{ID: i.reservation, Owner: r.Account})
		}
		all[len(all)-1].Instances = append(all[len(all)-1].Instances, i)
	}
	return reply{"reservationSet>item": all, "nextToken": next}, err
}

func (r *region) terminateInstances(p *params) (reply, error) {
	type change struct {
		ID       string        `xml:"instanceId"`
		Previous instanceState `xml:"previousState"`
		Current  instanceState `xml:"currentState"`
	}
	ids := p.Strings("InstanceId")
	for _, id := range ids {
		if _, err := r.instances.get(id); err != nil {
			return nil, err
		}
	}
	return reply{"instancesSet>item": each(ids, func(id string) change {
		i := r.instances.byID[id]
		previous := i.State
		if previous == running {
			i.State = shuttingDown
			r.w.Begin("TerminateInstances", id, terminateTime, func() {
				i.State, i.VPC, i.Subnet, i.IP, i.Groups, i.uncounted = terminated, "", "", "", nil, true
				r.removeInterface(i.eni)
				r.w.After(lingerTime, func() { r.instances.remove(id) })
			})
		}
		return change{id, previous, i.State}
	})}, nil
}
