package iamsim

import (
	"slices"
	"strings"
)

type profile struct {
	entity
	Name  string  `xml:"InstanceProfileName"`
	ID    string  `xml:"InstanceProfileId"`
	Roles []*role `xml:"Roles>member"`
}

func (a *account) profile(p *params) (*profile, error) {
	name := p.Get("InstanceProfileName")
	if found := a.profiles[strings.ToLower(name)]; found != nil {
		return found, nil
	}
	return nil, noSuch("Instance Profile %s cannot be found.", name)
}

func (a *account) createProfile(p *params) (reply, error) {
	name := p.Get("InstanceProfileName")
	e, err := a.newEntity(p, "instance-profile", name, 128)
	if err != nil {
		return nil, err
	}
	if a.profiles[strings.ToLower(name)] != nil {
		return nil, exists("Instance Profile %s already exists.", name)
	}
	made := &profile{entity: e, Name: name, ID: a.newID("AIPA")}
	a.profiles[strings.ToLower(name)] = made
	return reply{"InstanceProfile": made}, nil
}

func (a *account) getProfile(p *params) (reply, error) {
	found, err := a.profile(p)
	return reply{"InstanceProfile": found}, err
}

func (a *account) listProfiles(p *params) (reply, error) {
	return paged(p, "InstanceProfiles", underPath(p, a.profiles))
}

func (a *account) profilesOf(r *role) []profile {
	return slices.DeleteFunc(underPath(nil, a.profiles), func(p profile) bool { return !slices.Contains(p.Roles, r) })
}

func (a *account) listProfilesForRole(r *role, p *params) (reply, error) {
	return paged(p, "InstanceProfiles", a.profilesOf(r))
}

func (a *account) addToProfile(r *role, p *params) error {
	found, err := a.profile(p)
	if err != nil {
		return err
	}
	if len(found.Roles) > 0 {
		return overQuota("Cannot exceed quota for InstanceSessionsPerInstanceProfile: 1")
	}
	found.Roles = []*role{r}
	return nil
}

func (a *account) removeFromProfile(r *role, p *params) error {
	found, err := a.profile(p)
	if err != nil {
		return err
	}
	if !slices.Contains(found.Roles, r) {
		return noSuch("The role %s is not in the instance profile %s.", r.Name, found.Name)
	}
	found.Roles = nil
	return nil
}

func (a *account) deleteProfile(p *params) (reply, error) {
	found, err := a.profile(p)
	if err != nil {
		return nil, err
	}
	if len(found.Roles) > 0 {
		return nil, conflict("Cannot delete entity, must remove roles from instance profile first.")
	}
	delete(a.profiles, strings.ToLower(found.Name))
	return nil, nil
}
