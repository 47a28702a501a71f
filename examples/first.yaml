# A small cluster in the deployment's own region, on EKS's default version.
apiVersion: eksward/v1
kind: Cluster
metadata:
  name: shop
spec:
  nodeGroups:
    - {nodegroupName: apps, instanceType: t4g.medium, minSize: 1, maxSize: 3, desiredSize: 2}
