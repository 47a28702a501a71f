package main

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awscloudtrail"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
)

// logTrail records the account's writes in every region. Without a trail, EventBridge hears of no API call.
func (h *hub) logTrail() {
	bucket := awss3.NewBucket(h.Stack, id("TrailLogs"), &awss3.BucketProps{
		BlockPublicAccess: awss3.BlockPublicAccess_BLOCK_ALL(), Encryption: awss3.BucketEncryption_S3_MANAGED, EnforceSSL: new(true),
		LifecycleRules: &[]*awss3.LifecycleRule{{Expiration: awscdk.Duration_Days(new(float64(h.logDays)))}},
		RemovalPolicy:  awscdk.RemovalPolicy_RETAIN,
	})
	suppress(bucket, "S1", "The trail exists for its events; nothing reads its files, and their digests show any change.")
	awscloudtrail.NewTrail(h.Stack, id("Trail"), &awscloudtrail.TrailProps{
		TrailName: &h.name, Bucket: bucket, IsMultiRegionTrail: new(true), ManagementEvents: awscloudtrail.ReadWriteType_WRITE_ONLY,
	})
	h.output("TrailBucket", "Holds the trail's files, and outlives the stack", bucket.BucketName())
}
