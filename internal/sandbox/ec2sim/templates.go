package ec2sim

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxTemplates = 5000
	maxVersions  = 10000
	nameNotFound = "InvalidLaunchTemplateName.NotFoundException"
)

var (
	templateKind  = &kind{"launch-template", "lt", "LaunchTemplateId", "", "launchTemplates", "InvalidLaunchTemplateId.NotFound"}
	templatePages = pageLimits{1, 200, 200}
	templateName  = regexp.MustCompile(`^[a-zA-Z0-9().\-/_]{3,128}$`)
)

type template struct {
	meta
	Name    string `xml:"launchTemplateName"`
	Created string `xml:"createTime"`
	Creator string `xml:"createdBy"`
	Default int    `xml:"defaultVersionNumber"`
	Latest  int    `xml:"latestVersionNumber"`

	versions []*version
	issued   int // numbers are never used twice
}

type version struct {
	ID          string       `xml:"launchTemplateId"`
	Name        string       `xml:"launchTemplateName"`
	Number      int          `xml:"versionNumber"`
	Description string       `xml:"versionDescription,omitempty"`
	Created     string       `xml:"createTime"`
	Creator     string       `xml:"createdBy"`
	IsDefault   bool         `xml:"defaultVersion"`
	Data        templateData `xml:"launchTemplateData"`
}

var templateFilters = filters[*template]{"launch-template-name": func(t *template) []string { return one(t.Name) }}

var versionFilters = filters[*version]{
	"is-default-version": func(v *version) []string { return flag(v.IsDefault) },
	"image-id":           func(v *version) []string { return one(v.Data.fields.Get("ImageId")) },
	"instance-type":      func(v *version) []string { return one(v.Data.fields.Get("InstanceType")) },
}

func (r *region) template(id, name string) (*template, error) {
	switch {
	case id != "" && r.templates.byID[id] == nil && !strings.HasPrefix(id, "lt-"):
		return nil, refuse("InvalidLaunchTemplateId.Malformed", "The specified ID for the launch template, '%s', is not valid.", id)
	case id != "":
		return r.templates.get(id)
	case name == "":
		return nil, missing("LaunchTemplateId or LaunchTemplateName")
	}
	for _, t := range r.templates.all {
		if t.Name == name {
			return t, nil
		}
	}
	return nil, noTemplateNamed(name)
}

func noTemplateNamed(name string) error {
	return refuse(nameNotFound, "The specified launch template, with template name %s, does not exist.", name)
}

func (r *region) namedTemplate(p *params) (*template, error) {
	id, name := p.Get("LaunchTemplateId"), p.Get("LaunchTemplateName")
	if id != "" && name != "" {
		return nil, refuse("InvalidParameterCombination", "Either provide launch template ID or launch template name in the request.")
	}
	return r.template(id, name)
}

func (t *template) version(spelling string) (*version, error) {
	number, err := strconv.Atoi(spelling)
	switch {
	case spelling == "" || spelling == "$Default":
		number = t.Default
	case spelling == "$Latest":
		number = t.Latest
	case err != nil:
		return nil, refuse("InvalidParameterValue", "Invalid launch template version '%s': either '$Default', '$Latest', or a numeric version are allowed.", spelling)
	}
	for _, v := range t.versions {
		if v.Number == number {
			return v, nil
		}
	}
	return nil, refuse("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version %s for template %s.", spelling, t.ID)
}

func (r *region) creator() string {
	if r.request == nil {
		return "arn:" + r.Partition() + ":iam::" + r.Account + ":root"
	}
	return r.request.Caller.ARN
}

func (r *region) addTemplate(id, name string, with tags) *template {
	return r.templates.add(&template{Name: name, Created: r.now(), Creator: r.creator(), Default: 1}, id, "", with)
}

func (r *region) addVersion(t *template, description string, data *params) *version {
	t.issued++
	v := &version{t.ID, t.Name, t.issued, description, r.now(), r.creator(), t.issued == t.Default, templateData{data}}
	t.versions, t.Latest = append(t.versions, v), v.Number
	return v
}

func (r *region) createTemplate(p *params) (reply, error) {
	name := p.Get("LaunchTemplateName")
	if !templateName.MatchString(name) {
		return nil, refuse("InvalidLaunchTemplateName.MalformedException", "A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _.")
	}
	if _, err := r.template("", name); err == nil {
		return nil, refuse("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.")
	}
	if len(r.templates.all) >= maxTemplates {
		return nil, refuse("LaunchTemplateLimitExceeded", "The region has its maximum of %d launch templates.", maxTemplates)
	}
	if err := checkVersion(p); err != nil {
		return nil, err
	}
	t := r.addTemplate("", name, tagsFor(p, templateKind))
	r.addVersion(t, p.Get("VersionDescription"), p.At("LaunchTemplateData"))
	first := *t
	return reply{"launchTemplate": &first}, nil
}

func (r *region) createTemplateVersion(p *params) (reply, error) {
	t, err := r.namedTemplate(p)
	if err != nil {
		return nil, err
	}
	if len(t.versions) >= maxVersions {
		return nil, refuse("LaunchTemplateVersionLimitExceeded", "The launch template has its maximum of %d versions.", maxVersions)
	}
	if err := checkVersion(p); err != nil {
		return nil, err
	}
	data := &params{Fields: map[string]*params{}}
	if p.Has("SourceVersion") {
		source, err := t.version(p.Get("SourceVersion"))
		if err != nil {
			return nil, err
		}
		maps.Copy(data.Fields, source.Data.fields.Fields)
	}
	maps.Copy(data.Fields, p.At("LaunchTemplateData").Fields)
	return reply{"launchTemplateVersion": r.addVersion(t, p.Get("VersionDescription"), data)}, nil
}

func (r *region) describeTemplates(p *params) (reply, error) {
	names := p.Strings("LaunchTemplateName")
	for _, name := range names {
		if t, err := r.template("", name); err != nil || !r.templates.shown(t) {
			return nil, refuse(nameNotFound, "At least one of the launch templates specified in the request does not exist.")
		}
	}
	return r.templates.describeWhere(p, func(t *template) bool { return len(names) == 0 || slices.Contains(names, t.Name) })
}

// describeTemplateVersions lists the newest first.
func (r *region) describeTemplateVersions(p *params) (reply, error) {
	t, err := r.namedTemplate(p)
	switch {
	case err != nil:
		return nil, err
	case !r.templates.shown(t) && p.Has("LaunchTemplateId"):
		return nil, templateKind.absent(t.ID)
	case !r.templates.shown(t):
		return nil, noTemplateNamed(t.Name)
	}
	var named []*version
	for _, spelling := range p.Strings("LaunchTemplateVersion") {
		v, err := t.version(spelling)
		if err != nil {
			return nil, err
		}
		named = append(named, v)
	}
	matches, err := compile(p, versionFilters.lookUp)
	if err != nil {
		return nil, err
	}
	least, most := p.Int("MinVersion", 0), p.Int("MaxVersion", t.Latest)
	found := where(t.versions, func(v *version) bool {
		return (named == nil || slices.Contains(named, v)) && least <= v.Number && v.Number <= most && matches(v)
	})
	slices.Reverse(found)
	items, next, err := page(p, found, templatePages, func(_ int, v *version) int { return -v.Number })
	return reply{"launchTemplateVersionSet>item": items, "nextToken": next}, err
}

func (r *region) modifyTemplate(p *params) (reply, error) {
	t, err := r.namedTemplate(p)
	if err != nil {
		return nil, err
	}
	chosen, err := t.version(p.Get("SetDefaultVersion"))
	if err != nil {
		return nil, err
	}
	t.Default = chosen.Number
	for _, v := range t.versions {
		v.IsDefault = v == chosen
	}
	return reply{"launchTemplate": t}, nil
}

func (r *region) deleteTemplate(p *params) (reply, error) {
	t, err := r.namedTemplate(p)
	if err != nil {
		return nil, err
	}
	r.templates.remove(t.ID)
	return reply{"launchTemplate": t}, nil
}

func (r *region) deleteTemplateVersions(p *params) (reply, error) {
	type refusal struct {
		Code    string `xml:"code"`
		Message string `xml:"message"`
	}
	type outcome struct {
		ID     string   `xml:"launchTemplateId"`
		Name   string   `xml:"launchTemplateName"`
		Number int      `xml:"versionNumber"`
		Error  *refusal `xml:"responseError"`
	}
	t, err := r.namedTemplate(p)
	if err != nil {
		return nil, err
	}
	named := each(p.Strings("LaunchTemplateVersion"), func(text string) int {
		number, _ := strconv.Atoi(text) // zero is refused below
		return number
	})
	if len(named) > 200 || slices.Contains(named, 0) {
		return nil, refuse("InvalidParameterValue", "Give at most 200 versions, each by its number.")
	}
	var deleted, kept []outcome
	for _, number := range named {
		switch i, found := slices.BinarySearchFunc(t.versions, number, func(v *version, n int) int { return cmp.Compare(v.Number, n) }); {
		case !found:
			kept = append(kept, outcome{t.ID, t.Name, number, &refusal{"launchTemplateVersionDoesNotExist", "The launch template version does not exist."}})
		case number == t.Default:
			kept = append(kept, outcome{t.ID, t.Name, number, &refusal{"unexpectedError", "The default version cannot be deleted."}})
		default:
			t.versions = slices.Delete(t.versions, i, i+1)
			deleted = append(deleted, outcome{t.ID, t.Name, number, nil})
		}
	}
	t.Latest = t.versions[len(t.versions)-1].Number
	return reply{"successfullyDeletedLaunchTemplateVersionSet>item": deleted, "unsuccessfullyDeletedLaunchTemplateVersionSet>item": kept}, nil
}
