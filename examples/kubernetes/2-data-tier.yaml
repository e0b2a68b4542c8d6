# Stands in for a database: it answers HTTP on Redis's port.
apiVersion: v1
kind: Service
metadata:
  name: data-tier
  namespace: deployments
spec:
  selector:
    tier: data
  ports:
    - name: redis
      port: 6379
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: data-tier
  namespace: deployments
spec:
  replicas: 1
  selector:
    matchLabels:
      tier: data
  template:
    metadata:
      labels:
        app: microservices
        tier: data
    spec:
      containers:
        - name: store
          image: busybox:1.37
          command: [sh, -c]
          args:
            - |
              mkdir -p /www && echo 42 > /www/index.html
              trap exit TERM
              httpd -f -p 6379 -h /www & wait
          ports:
            - name: redis
              containerPort: 6379
          readinessProbe:
            tcpSocket:
              port: redis
            periodSeconds: 2
