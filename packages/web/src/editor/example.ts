export const example = `# An example to change or replace. A job in JSON and Kubernetes manifests work here too.
job "hello" {
  update {
    canary      = 1
    auto_revert = true
  }

  group "web" {
    count = 2

    network {
      port "http" {
        to = 80
      }
    }

    task "server" {
      driver = "docker"

      config {
        image = "nginx:1.27-alpine"
        ports = ["http"]
      }

      resources {
        cpu    = 100
        memory = 64
      }
    }
  }
}
`;
