# A Ray cluster for KubeRay 1.6 or later. Build the images in docker/, push them, and name them below.
# The secret `caltrop-token` holds the cluster's token as `auth_token`. Runs reach it at ray://caltrop-head-svc:10001.
# The secret `caltrop` holds as needed HF_TOKEN, the bucket's AWS_* variables and API keys.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: caltrop
spec:
  # As in constraints.txt. The operator refuses `authOptions` without it.
  rayVersion: 2.61.0
  # The operator gives the token to Ray's containers, and to those that it adds: the autoscaler and each worker's wait.
  authOptions: {mode: token, secretName: caltrop-token}
  enableInTreeAutoscaling: true
  autoscalerOptions:
    # Only this version reports what it cannot provide.
    version: v2
    idleTimeoutSeconds: 300
    securityContext: {allowPrivilegeEscalation: false}
  headGroupSpec:
    serviceType: ClusterIP
    # No task that needs a core runs on the head.
    rayStartParams: {num-cpus: "0", disable-usage-stats: "true"}
    template:
      spec:
        securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
        containers:
          - name: head
            image: caltrop:cpu
            envFrom: [{secretRef: {name: caltrop, optional: true}}]
            securityContext: {allowPrivilegeEscalation: false}
            resources:
              limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
    # For checks and scoring, which would otherwise start a node with cards.
    - groupName: cpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 2
      rayStartParams: {}
      template:
        spec:
          securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
          containers:
            - name: worker
              image: caltrop:cpu
              envFrom: [{secretRef: {name: caltrop, optional: true}}]
              securityContext: {allowPrivilegeEscalation: false}
              resources:
                limits: {cpu: "8", memory: 32Gi}
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
          containers:
            - name: worker
              image: caltrop:gpu
              envFrom: [{secretRef: {name: caltrop, optional: true}}]
              securityContext: {allowPrivilegeEscalation: false}
              resources:
                limits: {cpu: "24", memory: 128Gi, nvidia.com/gpu: "2"}
              volumeMounts: [{name: shared-memory, mountPath: /dev/shm}]
          volumes:
            - {name: shared-memory, emptyDir: {medium: Memory}}
