# Five web servers behind one address. Each says who it is and where it finds the data tier.
apiVersion: v1
kind: Service
metadata:
  name: app-tier
  namespace: deployments
spec:
  selector:
    tier: app
  ports:
    - port: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-tier
  namespace: deployments
spec:
  replicas: 5
  selector:
    matchLabels:
      tier: app
  template:
    metadata:
      labels:
        app: microservices
        tier: app
    spec:
      containers:
        - name: server
          image: busybox:1.37
          command: [sh, -c]
          args:
            - |
              mkdir -p /www && echo "$POD uses $REDIS_URL" > /www/index.html
              trap exit TERM
              httpd -f -p 8080 -h /www & wait
          env:
            - name: POD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: REDIS_URL
              value: redis://$(DATA_TIER_SERVICE_HOST):$(DATA_TIER_SERVICE_PORT_REDIS)
          ports:
            - containerPort: 8080
          resources:
            requests:
              cpu: 20m
          readinessProbe:
            httpGet:
              port: 8080
            periodSeconds: 2
