// Command cdk is the CDK app. It defines the hub with its boundaries, and the two
// stacks for other accounts and regions. docs/deploy.md describes its options.
package main

import (
	"fmt"
	"os"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"
	"github.com/cdklabs/cdk-nag-go/cdknag/v2"
)

func main() {
	err := synthesize(nil)
	jsii.Close()
	if err != nil {
		fmt.Fprintln(os.Stderr, "eksward:", err)
		os.Exit(1)
	}
}

func synthesize(props *awscdk.AppProps) error {
	app := awscdk.NewApp(props)
	context, _ := app.Node().GetAllContext(nil).(map[string]any)
	o, err := parseOptions(context)
	if err != nil {
		return err
	}
	if err := newHub(app, o); err != nil {
		return err
	}
	newMember(app, o)
	newForwarder(app, o)
	awscdk.Aspects_Of(app).Add(cdknag.NewAwsSolutionsChecks(nil), nil)
	app.Synth(nil)
	return nil
}
