# A Ray cluster for the KubeRay operator. Build the images in docker/, push them, and name them below.
# The secret `caltrop` holds RAY_AUTH_TOKEN, and as needed HF_TOKEN, the bucket's AWS_* variables and API keys.
# Runs reach it at ray://caltrop-head-svc:10001, with the same token.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: caltrop
spec:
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
            envFrom: [{secretRef: {name: caltrop}}]
            env: [{name: RAY_AUTH_MODE, value: token}]
            securityContext: {allowPrivilegeEscalation: false}
            resources:
              limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
    # A run refuses work that no present node can take, so keep one of each kind up.
    - groupName: gpu
      replicas: 2
      minReplicas: 1
      maxReplicas: 8
      rayStartParams: {}
      template:
        spec:
          securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
          containers:
            - name: worker
              image: caltrop:gpu
              envFrom: [{secretRef: {name: caltrop}}]
              env: [{name: RAY_AUTH_MODE, value: token}]
              securityContext: {allowPrivilegeEscalation: false}
              resources:
                limits: {cpu: "24", memory: 128Gi, nvidia.com/gpu: "2"}
              volumeMounts: [{name: shared-memory, mountPath: /dev/shm}]
          volumes:
            - {name: shared-memory, emptyDir: {medium: Memory}}
