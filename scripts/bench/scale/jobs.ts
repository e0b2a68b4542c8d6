export interface BenchJob {
  readonly name: string;
  readonly type: 'system' | 'service';
  /** How many allocations it has. */
  readonly count: number;
}

/** Ten allocations for each node: four system jobs, two services as large as the fleet, and twenty a fifth of it. */
export function jobsFor(nodes: number): BenchJob[] {
  return [
    ...['proxy', 'logs', 'metrics', 'dns'].map((name): BenchJob => ({ name, type: 'system', count: nodes })),
    ...['web', 'api'].map((name): BenchJob => ({ name, type: 'service', count: nodes })),
    ...Array.from({ length: 20 }, (_, at): BenchJob => ({ name: `app-${at}`, type: 'service', count: nodes / 5 })),
  ];
}

export function jobFile({ name, type, count }: BenchJob, tag: number): string {
  const placement = `
      count = ${count}
      spread {
        attribute = "\${node.datacenter}"
      }`;
  return `job "${name}" {
    type = "${type}"
    update {
      max_parallel     = ${tag === 0 ? count : Math.ceil(count / 20)}
      min_healthy_time = "1s"
    }
    group "${name}" {${type === 'service' ? placement : ''}
      network {
        port "http" {
          to = 8080
        }
      }
      service {
        name     = "${name}"
        provider = "nomad"
        port     = "http"
        tags     = ["production", "http"]
        check {
          type     = "http"
          path     = "/health"
          interval = "10s"
          timeout  = "2s"
        }
      }
      task "${name}" {
        driver = "docker"
        config {
          image = "registry.example.com/shop/${name}:1.${tag}"
          ports = ["http"]
        }
        env {
          LOG_LEVEL    = "info"
          DATABASE_URL = "postgres://db.example.com:5432/${name}"
        }
        resources {
          cpu    = 200
          memory = 256
        }
      }
    }
  }`;
}
