# examples/multi_worker.py on two pods. Apply data-service.yaml's NetworkPolicy too, and first run:
#   kubectl create configmap tfio-trainer --from-file=examples/multi_worker.py
# To go on with three, change `completions`, `parallelism` and the list in TF_CONFIG.
apiVersion: v1
kind: Service
metadata:
  name: tfio-trainer
spec:
  clusterIP: None
  selector: {app: tfio, role: trainer}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: tfio-trainer
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    metadata:
      labels: {app: tfio, role: trainer}
    spec:
      subdomain: tfio-trainer
      restartPolicy: OnFailure
      containers:
        - name: trainer
          image: tfio
          command: [python, /trainer/multi_worker.py, "s3://my-bucket/data", "s3://my-bucket/run"]
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
            - name: TF_CONFIG
              value: >-
                {"task": {"type": "worker", "index": $(INDEX)}, "cluster": {"worker":
                ["tfio-trainer-0.tfio-trainer:2222", "tfio-trainer-1.tfio-trainer:2222"]}}
          envFrom:
            - secretRef: {name: tfio-credentials}
          volumeMounts:
            - {name: trainer, mountPath: /trainer}
      volumes:
        - name: trainer
          configMap: {name: tfio-trainer}
