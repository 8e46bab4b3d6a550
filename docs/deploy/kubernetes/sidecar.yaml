# reseek as a native sidecar (Kubernetes 1.29 or later), delivering to the app in its pod.
# First set the images, and make the Secret:
#
#   kubectl create secret generic shop-reseek --from-file=kafka-ca.pem \
#     --from-file=kafka-password.txt --from-file=admin-token.txt
apiVersion: v1
kind: ConfigMap
metadata:
  name: shop-reseek
data:
  reseek.yaml: |
    kafka:
      brokers: [kafka:9093]
      tls:
        ca_file: ../secrets/kafka-ca.pem
      sasl:
        mechanism: SCRAM-SHA-512
        username: orders
        password_file: ../secrets/kafka-password.txt
    admin:
      listen: ":8480" # Probes come to the pod's address, not to loopback.
      token_file: ../secrets/admin-token.txt
    connectors:
      orders:
        topics: [orders]
        drain_timeout: 20s
        http:
          url: http://127.0.0.1:8080/orders
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: shop}
  template:
    metadata:
      labels: {app.kubernetes.io/name: shop}
    spec:
      # The app stops first and reseek after it: 30 s for the app, drain_timeout, and 10 s.
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: reseek
          restartPolicy: Always # This makes it a sidecar.
          image: registry.example.com/reseek:1.0.0
          args: [run, -c, /etc/reseek/config/reseek.yaml]
          ports:
            - {name: admin, containerPort: 8480}
          # No probe asks /readyz, or an outage of Kafka would keep the app
          # from starting, or take it out of its Service.
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 1
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "2", memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          # No subPath, or a rotated secret would never arrive.
          volumeMounts:
            - {name: reseek-config, mountPath: /etc/reseek/config, readOnly: true}
            - {name: reseek-secrets, mountPath: /etc/reseek/secrets, readOnly: true}
      containers:
        - name: shop
          image: registry.example.com/shop:1.0.0
          ports:
            - {name: http, containerPort: 8080}
      volumes:
        - name: reseek-config
          configMap: {name: shop-reseek}
        - name: reseek-secrets
          secret: {secretName: shop-reseek}
