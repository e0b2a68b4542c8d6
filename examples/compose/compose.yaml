# A page that counts the seconds for which it has run, in a volume that outlives its containers.
#
#   roost apply -f examples/compose
#   roost rollout status counter
#   curl http://NODE:8080
name: counter

services:
  clock:
    image: busybox:1.37
    command:
      - sh
      - -c
      - while sleep 1; do echo $$(($$(cat /data/index.html || echo 0) + 1)) > /data/next && mv /data/next /data/index.html; done
    init: true
    restart: unless-stopped
    volumes:
      - data:/data
    healthcheck:
      test: [CMD, test, -f, /data/index.html]
      interval: 2s

  web:
    image: busybox:1.37
    command: [httpd, -f, -h, /data]
    init: true
    restart: unless-stopped
    depends_on:
      clock:
        condition: service_healthy
    ports:
      - ${PORT:-8080}:80
    volumes:
      - data:/data:ro

volumes:
  data:
