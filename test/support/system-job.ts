interface Shape {
  name?: string;
  /** Reaches the task as $RELEASE, so a change replaces it. */
  release?: string;
  script?: string;
  /** Further lines for the update, group and task blocks. */
  update?: string;
  group?: string;
  task?: string;
}

/** The file of a raw_exec system job that turns healthy within a moment. */
export function systemJob(shape: Shape = {}) {
  const { name = 'dns', release = '1', script = 'echo "release $RELEASE"; exec sleep 600' } = shape;
  return `job "${name}" {
  type = "system"
  update {
    min_healthy_time = "200ms"
    ${shape.update ?? ''}
  }
  group "main" {
    ${shape.group ?? ''}
    restart {
      attempts = 0
      mode     = "fail"
    }
    task "serve" {
      driver = "raw_exec"
      config {
        command = "/bin/sh"
        args    = ["-c", ${JSON.stringify(script)}]
      }
      env {
        RELEASE = "${release}"
        NODE    = "\${node.unique.name}"
      }
      ${shape.task ?? ''}
    }
  }
}
`;
}
