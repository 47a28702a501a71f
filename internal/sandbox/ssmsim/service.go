// Package ssmsim simulates the public SSM parameters that name EKS's newest AMIs.
package ssmsim

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/eksward/eksward/internal/sandbox/ekssim"
	"github.com/eksward/eksward/internal/sandbox/sim"
)

// Service answers GetParameter from the simulated EKS's releases.
type Service struct {
	w   *sim.World
	eks *ekssim.Service
}

// New returns the service.
func New(w *sim.World, eks *ekssim.Service) *Service { return &Service{w, eks} }

// Name implements sim.Service.
func (s *Service) Name() string { return "ssm" }

// SigningName implements sim.Service.
func (s *Service) SigningName() string { return "ssm" }

// Resources implements sim.Service. Public parameters belong to no managed account.
func (s *Service) Resources() []sim.Resource { return nil }

// Identify implements sim.Service.
func (s *Service) Identify(r *sim.Request) {
	var in struct{ Name string }
	_ = json.Unmarshal(r.Body, &in) // Serve refuses a missing name
	r.Operation, r.Resource = strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "AmazonSSM."), in.Name
	r.Write = !strings.HasPrefix(r.Operation, "Get") && !strings.HasPrefix(r.Operation, "Describe") && !strings.HasPrefix(r.Operation, "List")
}

// Serve implements sim.Service.
func (s *Service) Serve(r *sim.Request) sim.Response {
	if r.Operation != "GetParameter" {
		return s.Refuse(r, http.StatusBadRequest, "UnknownOperationException", "the sandbox does not simulate the SSM operation "+r.Operation)
	}
	amiType, version, field := parse(r.Resource)
	releases := s.eks.Releases(amiType, version)
	if len(releases) == 0 {
		return s.Refuse(r, http.StatusBadRequest, "ParameterNotFound", "Parameter "+r.Resource+" not found.")
	}
	value := releases[len(releases)-1]
	if field == "image_id" {
		value = s.eks.Image(r.Scope, amiType, version, value)
	}
	return reply(http.StatusOK, map[string]any{"Parameter": map[string]any{
		"Name": r.Resource, "Type": "String", "DataType": "text", "Value": value, "Version": len(releases),
		"ARN": "arn:" + r.Partition() + ":ssm:" + r.Region + "::parameter" + r.Resource, "LastModifiedDate": s.w.Now().Unix(),
	}})
}

// Refuse implements sim.Service.
func (s *Service) Refuse(_ *sim.Request, status int, code, message string) sim.Response {
	switch code {
	case sim.Throttled:
		status, code = http.StatusBadRequest, "ThrottlingException"
	case sim.Denied:
		status, code = http.StatusBadRequest, "AccessDeniedException"
	case sim.Internal:
		code = "InternalServerError"
	}
	resp := reply(status, map[string]any{"__type": code, "message": message})
	resp.ErrorCode, resp.ErrorMessage = code, message
	return resp
}

func reply(status int, fields map[string]any) sim.Response {
	body, _ := json.Marshal(fields) // strings and numbers always encode
	return sim.Response{Status: status, Header: http.Header{"Content-Type": {"application/x-amz-json-1.1"}}, Body: body}
}

var (
	al2023       = regexp.MustCompile(`^/aws/service/eks/optimized-ami/([\d.]+)/amazon-linux-2023/(x86_64|arm64)/([a-z]+)/recommended/(release_version|image_id)$`)
	al2          = regexp.MustCompile(`^/aws/service/eks/optimized-ami/([\d.]+)/amazon-linux-2(|-gpu|-arm64)/recommended/(release_version|image_id)$`)
	bottlerocket = regexp.MustCompile(`^/aws/service/bottlerocket/aws-k8s-([\d.]+)([-a-z]*)/(x86_64|arm64)/latest/(image_version|image_id)$`)

	architectures = map[string]string{"x86_64": "x86_64", "arm64": "ARM_64"}
	al2Types      = map[string]string{"": "AL2_x86_64", "-gpu": "AL2_x86_64_GPU", "-arm64": "AL2_ARM_64"}
)

// parse reads a parameter's name. It returns blanks for one that it does not know.
func parse(name string) (amiType, version, field string) {
	if m := al2023.FindStringSubmatch(name); m != nil {
		return "AL2023_" + architectures[m[2]] + "_" + strings.ToUpper(m[3]), m[1], m[4]
	}
	if m := al2.FindStringSubmatch(name); m != nil {
		return al2Types[m[2]], m[1], m[3]
	}
	if m := bottlerocket.FindStringSubmatch(name); m != nil {
		return "BOTTLEROCKET_" + architectures[m[3]] + strings.ToUpper(strings.ReplaceAll(m[2], "-", "_")), m[1], m[4]
	}
	return "", "", ""
}
