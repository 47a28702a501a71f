// Command cleanup is the Lambda function that tears down a deleted cluster.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/eksward/eksward/functions/internal/start"
)

func main() { lambda.Start(start.Service().Cleanup) }
