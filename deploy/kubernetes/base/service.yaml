apiVersion: v1
kind: Service
metadata:
  name: bloomtally
spec:
  clusterIP: None
  publishNotReadyAddresses: true  # /readyz is most wanted when it fails.
  selector: {app.kubernetes.io/name: bloomtally}
  ports:
    - {name: http, port: 9464, targetPort: http}
