// Command poll is the Lambda function that asks about the operations in flight.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/eksward/eksward/functions/internal/start"
)

func main() { lambda.Start(start.Service().Poll) }
