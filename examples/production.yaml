# A cluster that is ready for work. Replace the two roles under accessEntries with your own.
apiVersion: eksward/v1
kind: Cluster
metadata:
  name: production
  labels: {env: prod}
spec:
  region: eu-west-1
  kubernetesVersion: "1.35"
  authenticationMode: API
  publicAccessSources: [198.51.100.0/24]
  loggingTypes: [api, audit, authenticator]
  tags: {team: platform}
  network:
    nat: perZone
    podCidr: 100.64.0.0/16

  nodeGroups:
    - nodegroupName: system
      instanceType: m7g.large
      minSize: 2
      maxSize: 4
    - nodegroupName: data
      instanceType: m7g.large
      minSize: 1
      maxSize: 3
      taints: [{key: dedicated, value: data, effect: NoSchedule}]

  ebsCSIDriver: true
  addons:
    - {name: vpc-cni, version: default}
    - {name: kube-proxy, version: default}
    - name: coredns
      version: default
      configuration: {replicaCount: 3}
    - name: aws-secrets-store-csi-driver-provider
      version: latest
      configuration:
        tolerations: [{key: dedicated, operator: Exists}]

  accessEntries:
    - principalArn: arn:aws:iam::111122223333:role/platform
      policies: [{name: ClusterAdmin}]
    - principalArn: arn:aws:iam::111122223333:role/developers
      policies:
        - {name: View}
        - {name: Edit, namespaces: [shop]}

  podIdentities:
    - namespace: shop
      serviceAccount: catalogue
      policyArns: [arn:aws:iam::aws:policy/AWSXrayWriteOnlyAccess]
  oidcProvider: true

  karpenter: {enabled: true}
  fargateProfiles:
    - name: jobs
      selectors: [{namespace: jobs}]
