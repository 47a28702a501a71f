// Command sync is the Lambda function that takes events and the schedule.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/eksward/eksward/functions/internal/start"
)

func main() { lambda.Start(start.Service().Sync) }
