version: 2
updates:
  - package-ecosystem: gomod
    directory: /
    schedule: {interval: weekly}
    groups:
      aws-sdk:
        patterns: ["github.com/aws/aws-sdk-go-v2*", "github.com/aws/smithy-go"]
      cdk:
        patterns: ["github.com/aws/aws-cdk-go/*", "github.com/aws/constructs-go/*", "github.com/aws/jsii-runtime-go", "github.com/cdklabs/*"]
  - package-ecosystem: npm
    directory: /
    schedule: {interval: weekly}
  - package-ecosystem: github-actions
    directory: /
    schedule: {interval: weekly}
