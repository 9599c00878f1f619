# A tf.data service. Trainers reach it at grpc://tfio-dispatcher:5050.
# Build the image with tools/docker.sh, push it to your registry, and put its name below.
#
# The service has no authentication. The NetworkPolicy is all that keeps other pods out, and it
# works only if the cluster's network plugin enforces it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tfio
spec:
  podSelector:
    matchLabels: {app: tfio}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: tfio}
---
apiVersion: v1
kind: Service
metadata:
  name: tfio-dispatcher
spec:
  selector: {app: tfio, role: dispatcher}
  ports:
    - port: 5050
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tfio-dispatcher
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: tfio, role: dispatcher}
  template:
    metadata:
      labels: {app: tfio, role: dispatcher}
    spec:
      containers:
        - name: dispatcher
          image: tfio
          command: [tfio, dispatcher, --port, "5050"]
          envFrom:
            - secretRef: {name: tfio-credentials}
---
apiVersion: v1
kind: Service
metadata:
  name: tfio-worker
spec:
  clusterIP: None
  selector: {app: tfio, role: worker}
---
# An epoch waits for a dead worker to come back at the same address, hence names that last.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: tfio-worker
spec:
  serviceName: tfio-worker
  podManagementPolicy: Parallel
  replicas: 3
  selector:
    matchLabels: {app: tfio, role: worker}
  template:
    metadata:
      labels: {app: tfio, role: worker}
    spec:
      containers:
        - name: worker
          image: tfio
          command:
            [tfio, worker, --dispatcher, "tfio-dispatcher:5050", --port, "5051", --host, $(POD).tfio-worker]
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
          # Credentials never travel in a graph, so each process needs its own.
          envFrom:
            - secretRef: {name: tfio-credentials}
          resources:
            requests: {cpu: "2", memory: 2Gi}
