# Takes every cluster with the label team: shop to Kubernetes 1.35, in three waves.
apiVersion: eksward/v1
kind: Rollout
metadata:
  name: to-1-35
spec:
  selector: {team: shop}
  change:
    kubernetesVersion: "1.35" # or releaseVersion: latest
  waves:
    - name: canary
      selector: {env: canary}
      soak: 2h
    - name: staging
      selector: {env: staging}
      maxConcurrent: 10
      soak: 24h
    - name: prod
      selector: {env: prod}
      maxConcurrent: 20
      approval: true
