// Command apply is the Lambda function that observes, plans, and starts the steps that are ready.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/eksward/eksward/functions/internal/start"
)

func main() { lambda.Start(start.Service().Apply) }
