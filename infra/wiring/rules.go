package wiring

import "fmt"

// Rule is an EventBridge rule on the default bus whose target is sync.
type Rule struct {
	Name, Description, Pattern string
}

// ClusterRules catch changes to clusters. Member accounts and other regions
// forward the same events to the hub. A rule in the default state matches only
// calls that write.
var ClusterRules = []Rule{
	{
		"EksCalls", "Calls that change something in EKS",
		`{"source":["aws.eks"],"detail-type":["AWS API Call via CloudTrail"]}`,
	},
	{
		"LaunchTemplateCalls", "Calls that change a launch template",
		`{"source":["aws.ec2"],"detail-type":["AWS API Call via CloudTrail"],"detail":{"eventName":` +
			`["CreateLaunchTemplateVersion","DeleteLaunchTemplateVersions","ModifyLaunchTemplate","DeleteLaunchTemplate"]}}`,
	},
	{
		"AddonEvents", "EKS's own events about add-ons",
		`{"source":["aws.eks"],"detail-type":[{"prefix":"EKS Addon "}]}`,
	},
}

// FailureRule catches the executions of the state machine that end badly.
func FailureRule(stateMachineARN string) Rule {
	return Rule{
		"ExecutionFailures", "Executions that ended without letting go of their lease",
		fmt.Sprintf(`{"source":["aws.states"],"detail-type":["Step Functions Execution Status Change"],`+
			`"detail":{"status":["FAILED","TIMED_OUT","ABORTED"],"stateMachineArn":[%q]}}`, stateMachineARN),
	}
}

// EventSource is the source of the events that eksward publishes on the default bus.
const EventSource = "eksward"
