# Traefik on every node. It routes to each service that has the tag traefik.enable=true.

variable "http_port" {
  default = 80
}

variable "https_port" {
  default = 443
}

job "traefik" {
  type = "system"

  group "traefik" {
    network {
      port "http" {
        static = var.http_port
      }
      port "https" {
        static = var.https_port
      }
    }

    service {
      name     = "traefik"
      provider = "nomad"
      port     = "https"

      check {
        type     = "tcp"
        interval = "2s"
        timeout  = "2s"
      }
    }

    task "traefik" {
      driver = "docker"

      # Gives Traefik NOMAD_TOKEN and secrets/api.sock, so it needs no server address, CA or token of yours.
      identity {
        env = true
      }

      config {
        image = "traefik:v3.7"
        ports = ["http", "https"]
        args = [
          "--global.checkNewVersion=false",
          "--global.sendAnonymousUsage=false",
          "--entryPoints.http.address=${NOMAD_HOST_IP_http}:${NOMAD_PORT_http}",
          "--entryPoints.http.http.redirections.entryPoint.to=https",
          "--entryPoints.https.address=${NOMAD_HOST_IP_https}:${NOMAD_PORT_https}",
          "--entryPoints.https.asDefault=true",
          "--entryPoints.https.http.tls=true",
          "--providers.file.filename=${NOMAD_TASK_DIR}/tls.yaml",
          "--providers.nomad.endpoint.address=unix://${NOMAD_SECRETS_DIR}/api.sock",
          "--providers.nomad.exposedByDefault=false",
          "--providers.nomad.watch=true",
        ]

        # Traefik sees its clients' own addresses.
        network_mode = "host"
      }

      template {
        destination = "local/tls.yaml"
        data        = <<-EOT
          tls:
            certificates:
              - certFile: {{ env "NOMAD_SECRETS_DIR" }}/tls.pem
                keyFile: {{ env "NOMAD_SECRETS_DIR" }}/tls.pem
        EOT
      }

      # A new certificate in the variable restarts Traefik.
      template {
        destination = "secrets/tls.pem"
        perms       = "600"
        data        = <<-EOT
          {{ with nomadVar "nomad/jobs/traefik" }}{{ .cert }}
          {{ .key }}{{ end }}
        EOT
      }

      resources {
        cpu    = 100
        memory = 192
      }
    }
  }
}
