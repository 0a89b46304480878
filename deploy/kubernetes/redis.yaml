# Two replicas on Redis, for Kubernetes 1.30 or later. They need a Secret, with REDIS_PASSWORD
# and NODBOT_AUDIT_KEY in it, and a ConfigMap, both named nodbot: see docs/production.md.
# To scrape them, add NODBOT_METRICS_TOKEN to the Secret, and see ../prometheus/scrape.yaml.
apiVersion: v1
kind: Service
metadata: {name: nodbot}
spec:
  selector: {app.kubernetes.io/name: nodbot}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: nodbot}
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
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
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: nodbot}
      containers:
        - name: nodbot
          image: nodbot # replace with the name under which you pushed it
          envFrom:
            - secretRef: {name: nodbot}
          env:
            - {name: NODBOT_HTTP_ADDR, value: ":8080"}
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: nodbot, key: REDIS_PASSWORD}
            - {name: REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@nodbot-redis:6379/0"}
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
        # Each pod's own, and lost with it. For the files server, use a ReadWriteMany claim instead.
        - {name: state, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: nodbot}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: nodbot}
---
apiVersion: v1
kind: Service
metadata: {name: nodbot-redis}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: nodbot-redis}
  ports:
    - {name: redis, port: 6379}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: nodbot-redis}
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: nodbot-redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: nodbot}
      ports:
        - {port: 6379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: nodbot-redis}
spec:
  serviceName: nodbot-redis
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: nodbot-redis}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodbot-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.4-alpine
          args: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory, 1gb, --maxmemory-policy, noeviction, --requirepass, $(REDISCLI_AUTH)]
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: {name: nodbot, key: REDIS_PASSWORD}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec:
              command: [sh, -c, redis-cli ping | grep -q PONG]
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi} # twice maxmemory, for the fork that rewrites its log
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
