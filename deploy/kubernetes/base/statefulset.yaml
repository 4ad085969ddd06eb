apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: bloomtally
spec:
  replicas: 2  # Before changing this on a live prefix, see docs/operating.md.
  serviceName: bloomtally
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: bloomtally}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bloomtally}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: bloomtally}
      containers:
        - name: worker
          image: bloomtally
          args:
            - run
            - --key=/run/secrets/key/worker.key
            - --config=/etc/bloomtally/worker.yaml
            # A pod keeps its name over a restart, and so gets back the partitions that its volume holds.
            - --name=$(POD_NAME)
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          ports:
            - {name: http, containerPort: 9464}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 4Gi}
          # Nothing answers until the control topic has been read.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/bloomtally}
            - {name: scratch, mountPath: /tmp}
            - {name: config, mountPath: /etc/bloomtally, readOnly: true}
            - {name: key, mountPath: /run/secrets/key, readOnly: true}
            - {name: cluster, mountPath: /run/secrets/cluster, readOnly: true}
            - {name: user, mountPath: /run/secrets/user, readOnly: true}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 1Gi}
        - name: config
          configMap: {name: bloomtally}
        - name: key
          secret: {secretName: bloomtally-worker-key, defaultMode: 0440}
        - name: cluster
          secret: {secretName: my-cluster-cluster-ca-cert}
        - name: user
          secret: {secretName: bloomtally-worker, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
