# One process on bbolt, for Kubernetes 1.30 or later. It needs a Secret and a ConfigMap,
# both named nodbot: see docs/production.md.
# To scrape it, add NODBOT_METRICS_TOKEN to the Secret, and see ../prometheus/scrape.yaml.
apiVersion: v1
kind: Service
metadata: {name: nodbot}
spec:
  selector: {app.kubernetes.io/name: nodbot}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: nodbot}
spec:
  serviceName: nodbot
  replicas: 1 # a second would have a store of its own; use redis.yaml for more
  selector:
    matchLabels: {app.kubernetes.io/name: nodbot}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodbot}
    spec:
      # The pause below, and a running call's whole request_timeout.
      terminationGracePeriodSeconds: 95
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: nodbot
          image: nodbot # replace with the name under which you pushed it
          envFrom:
            - secretRef: {name: nodbot}
          env:
            - {name: NODBOT_HTTP_ADDR, value: ":8080"}
            - {name: NODBOT_DATA_DIR, value: /var/lib/nodbot/data}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 30
          # Not /readyz: a restart mends neither the store nor a chat platform.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          lifecycle:
            preStop:
              sleep: {seconds: 5} # until the Service has stopped sending requests here
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/nodbot, readOnly: true}
            - {name: state, mountPath: /var/lib/nodbot}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: nodbot}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
