# One pod with two containers, which call the other tiers through their Services and log the answers.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: support-tier
  namespace: deployments
spec:
  replicas: 1
  selector:
    matchLabels:
      tier: support
  template:
    metadata:
      labels:
        app: microservices
        tier: support
    spec:
      containers:
        - name: counter
          image: busybox:1.37
          command: &poll [sh, -c, 'trap exit TERM; while true; do wget -qO- -T 5 "$URL"; sleep 1; done']
          env:
            - name: URL
              value: http://$(DATA_TIER_SERVICE_HOST):$(DATA_TIER_SERVICE_PORT)
        - name: poller
          image: busybox:1.37
          command: *poll
          env:
            - name: URL
              value: http://$(APP_TIER_SERVICE_HOST):$(APP_TIER_SERVICE_PORT)
