# An app behind Traefik, at https://whoami.home.arpa.

variable "release" {
  default = "one"
}

job "whoami" {
  update {
    max_parallel     = 1
    min_healthy_time = "3s" # time for Traefik to take up a new instance before the next old one goes
    auto_revert      = true
  }

  group "whoami" {
    count = 2

    # An instance leaves the catalog this long before it stops. Traefik applies changes at most every 2 s.
    shutdown_delay = "4s"

    network {
      port "http" {}
    }

    service {
      name     = "whoami"
      provider = "nomad"
      port     = "http"
      tags = [
        "traefik.enable=true",
        "traefik.http.routers.whoami.rule=Host(`whoami.home.arpa`)",
      ]

      check {
        type     = "http"
        path     = "/health"
        interval = "1s"
        timeout  = "5s"
      }
    }

    task "whoami" {
      driver = "docker"

      config {
        image = "traefik/whoami:v1.11"
        ports = ["http"]
      }

      env {
        WHOAMI_PORT_NUMBER = "${NOMAD_PORT_http}"
        WHOAMI_NAME        = var.release
      }

      resources {
        cpu    = 20
        memory = 64
      }
    }
  }
}
