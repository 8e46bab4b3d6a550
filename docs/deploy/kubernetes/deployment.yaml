# reseek by itself, delivering to a Service. First set the image, and make the Secret:
#
#   kubectl create secret generic orders-sink --from-file=kafka-ca.pem \
#     --from-file=kafka-password.txt --from-file=admin-token.txt
apiVersion: v1
kind: ConfigMap
metadata:
  name: orders-sink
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
          url: http://shop:8080/orders
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders-sink
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: orders-sink}
  template:
    metadata:
      labels: {app.kubernetes.io/name: orders-sink}
    spec:
      terminationGracePeriodSeconds: 30 # drain_timeout and 10 s
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
      containers:
        - name: reseek
          image: registry.example.com/reseek:1.0.0
          args: [run, -c, /etc/reseek/config/reseek.yaml]
          ports:
            - {name: admin, containerPort: 8480}
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          # A rollout goes on only once the new pod has joined the group.
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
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
            - {name: config, mountPath: /etc/reseek/config, readOnly: true}
            - {name: secrets, mountPath: /etc/reseek/secrets, readOnly: true}
      volumes:
        - name: config
          configMap: {name: orders-sink}
        - name: secrets
          secret: {secretName: orders-sink, defaultMode: 0440}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: orders-sink
spec:
  maxUnavailable: 1
  # An outage of Kafka makes every pod unready, which must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: orders-sink}
