// Command dispatch is the Lambda function that judges the submissions in the table's stream.
package main

import (
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/eksward/eksward/functions/internal/start"
)

func main() { lambda.Start(start.Service().Dispatch) }
