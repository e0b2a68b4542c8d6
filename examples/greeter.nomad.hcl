# One container on every node, updated behind a canary:
#
#   roost job run examples/greeter.nomad.hcl
#   roost job run -var release=1.37 examples/greeter.nomad.hcl
#   roost deployment promote greeter

variable "release" {
  default = "1.36"
}

job "greeter" {
  type = "system"

  update {
    canary           = 30 # percent of the nodes, rounded up
    max_parallel     = 1
    min_healthy_time = "2s"
    auto_revert      = true
  }

  group "greeter" {
    task "greeter" {
      driver = "docker"

      config {
        image   = "busybox:${var.release}"
        command = "sh"
        args    = ["-c", "echo \"$GREETING\"; trap 'exit 0' TERM; while :; do sleep 3600 & wait; done"]
      }

      env {
        GREETING = "Hello from release ${var.release} on ${node.unique.name}"
      }

      resources {
        cpu    = 20
        memory = 16
      }
    }
  }
}
