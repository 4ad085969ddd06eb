apiVersion: apps/v1
kind: Deployment
metadata:
  name: bloomtally-relay
spec:
  # Two relays with one --name fence each other, so the old pod goes before the new one comes.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: bloomtally-relay}
  template:
    metadata:
      labels: {app.kubernetes.io/name: bloomtally-relay}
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
      containers:
        - name: relay
          image: bloomtally
          args:
            - relay
            - --key=/run/secrets/key/producer.key
            - --config=/etc/bloomtally/relay.yaml
            - --from-config=/etc/bloomtally/orders.yaml
            - --from-topic=orders
            - --items=items
            - --listen=0.0.0.0:9465
          ports:
            - {name: http, containerPort: 9465}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 1Gi}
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
            - {name: scratch, mountPath: /tmp}
            - {name: config, mountPath: /etc/bloomtally, readOnly: true}
            - {name: key, mountPath: /run/secrets/key, readOnly: true}
            - {name: relay, mountPath: /run/secrets/relay, readOnly: true}
            - {name: cluster, mountPath: /run/secrets/cluster, readOnly: true}
            - {name: user, mountPath: /run/secrets/user, readOnly: true}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 1Gi}
        - name: config
          configMap: {name: bloomtally-relay}
        - name: key
          secret: {secretName: bloomtally-producer-key, defaultMode: 0440}
        - name: relay
          secret: {secretName: bloomtally-relay, defaultMode: 0440}
        - name: cluster
          secret: {secretName: shop-cluster-ca-cert}
        - name: user
          secret: {secretName: bloomtally-orders, defaultMode: 0440}
