import type { Markers } from './markers.ts';

/** Its tasks fail in each way that involves a secret, but for "works". `round` changes every value. */
export function secretJob(markers: Markers, host: string, round: string) {
  const of = (kind: string) => markers.of(`${kind} ${round}`);
  const group = (
    name: string,
    task: string,
    config = 'command = "/bin/sleep"\nargs = ["600"]',
    driver = 'raw_exec',
  ) => `
  group "${name}" {
    restart {
      attempts = 0
      mode     = "fail"
    }
    reschedule {
      attempts  = 0
      unlimited = false
    }
    network {
      port "http" {}
    }
    task "main" {
      driver = "${driver}"
      resources {
        cpu    = 20
        memory = 16
      }
      config {
        ${config}
      }
      ${task}
    }
  }`;
  const template = (data: string, rest = '') =>
    `template {\ndestination = "secrets/out"\n${rest}\ndata = ${JSON.stringify(data)}\n}`;
  const reading = (action: string) => `{{ with nomadVar "nomad/jobs/app" }}${action}{{ end }}`;
  const works = `env {
        DB_PASSWORD = "${of('a password in env')}"
        PLAIN       = "x-\${var.plain}"
      }
      identity { env = true }
      ${template(`password: ${of('a password in a template')}\n${reading('{{ .value }}')}`)}
      service {
        name     = "app"
        provider = "nomad"
        port     = "http"
        check {
          type     = "http"
          path     = "/health?token=${of("a check's query")}"
          interval = "1s"
          timeout  = "1s"
          header { X-Custom = ["${of("a check's header")}"] }
        }
      }`;
  const artifact = `artifact {
        source = "http://me:${of("an artifact's password")}@${host}/missing?sig=${of("an artifact's query")}"
        headers { X-Custom = "${of("an artifact's header")}" }
      }`;
  const git = `artifact {
        source = "git::http://me:${of("a repository's password")}@${host}/missing.git"
        options { sshkey = "${btoa(of("an artifact's key"))}" }
      }`;
  const pull = `image = "${host}/private:1"\nauth {\nusername = "me"\npassword = "${of('a registry password')}"\n}`;
  const groups = [
    group('works', works, 'command = "/bin/sh"\nargs = ["-c", "exec sleep 600", var.plain]'),
    group('download', artifact),
    group('clone', git),
    group('pull', '', pull, 'docker'),
    group('render', template(reading('{{ .value.Value | parseInt }}'))),
    group('decode', template(reading('{{ .value.Value | parseJSON }}'))),
    group('env', template(reading('{{ .value }}'), 'env = true')),
    group('launch', template(reading('RUN={{ .value }}'), 'env = true'), 'command = "/missing"\nargs = ["${RUN}"]'),
  ];
  return `variable "plain" {\nsensitive = true\n}\njob "app" {\nupdate { max_parallel = 0 }\n${groups.join('\n')}\n}\n`;
}

export function secretManifests(markers: Markers, round: string) {
  const of = (kind: string) => markers.of(`${kind} ${round}`);
  return `apiVersion: v1
kind: Secret
metadata: { name: db }
stringData: { a: ${of("a Secret's text")} }
data: { b: ${btoa(of("a Secret's data"))} }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: site }
spec:
  selector: { matchLabels: { a: b } }
  template:
    metadata: { labels: { a: b } }
    spec:
      containers:
        - name: site
          image: site:1
          resources: { requests: { cpu: 10m, memory: 16Mi } }
          envFrom: [{ secretRef: { name: db } }]
          env: [{ name: API_TOKEN, value: ${of("a pod's token")} }]
`;
}

export const secretProject = `services:
  db:
    image: db:1
    mem_limit: 16m
    command: [serve, "\${DB_PASSWORD}"]
    environment: { DSN: "me:\${DB_PASSWORD}" }
    healthcheck: { test: [CMD, ping, "-p\${DB_PASSWORD}"] }
    env_file: db.env
    secrets: [key]
secrets:
  key: { file: ./key.txt }
`;

/** By name, files whose mistake is on the line of their secret. */
export function brokenFiles(markers: Markers): Record<string, string> {
  const secret = markers.of('a secret beside a mistake');
  const task = (lines: string) => `job "a" {\ngroup "a" {\ntask "a" {\ndriver = "docker"\n${lines}\n}\n}\n}\n`;
  const config = (lines: string) => task(`config {\nimage = "a"\n${lines}\n}`);
  const manifest = (lines: string) => `apiVersion: v1\nkind: Secret\nmetadata: { name: a }\n${lines}\n`;
  const marked = (lines: string) => `variable "a" {\n${lines}\nsensitive = true\n}\n`;
  const service = (lines: string) => `services:\n  a:\n    image: a\n    ${lines}\n`;
  return {
    'unclosed.hcl': config(`auth { password = "${secret} }`),
    'unquoted.hcl': task(`env {\nDB_PASSWORD = 1${secret} x\n}`),
    'list.hcl': config(`auth { password = ["${secret}"] }`),
    'url.hcl': task(`config { image = "a" }\nartifact { source = "ftp://me:${secret}@localhost/a?sig=${secret}" x }`),
    'header.hcl': task(
      `config { image = "a" }\nartifact {\nsource = "http://localhost/a"\nheaders { X-Custom = "${secret}" x }\n}`,
    ),
    'marked.hcl': marked(`default = "${secret}" x`) + config(''),
    'marked-type.hcl': marked(`type = number\ndefault = "${secret}"`) + config(''),
    'marked-use.hcl': marked(`default = "${secret}"`) + config('privileged = var.a'),
    'marked-model.hcl': marked(`default = "${secret}"`) + task('config { image = "a" }\nkill_signal = var.a'),
    'named-use.hcl': `variable "password" { default = "${secret}" }\n${task('kill_timeout = var.password')}`,
    'job.json': `{"Job": {"ID": "a", "Meta": {"password": "${secret}" x}}}`,
    'unclosed.yaml': manifest(`stringData: { a: "${secret} }`),
    'indented.yaml': manifest(`stringData:\n  a: b: ${secret}`),
    'alias.yaml': manifest(`stringData:\n  a: *${secret}`),
    'tag.yaml': manifest(`stringData:\n  a: !${secret}\n  b: [1]`),
    'list.yaml': manifest(`stringData: { a: [${secret}] }`),
    'base64.yaml': manifest(`data: { a: "${secret}!" }`),
    'unclosed.compose.yaml': service(`environment: { DB_PASSWORD: "${secret} }`),
    'list.compose.yaml': service(`environment:\n      DB_PASSWORD: [${secret}]`),
    'filled.compose.yaml': service(`ports: ["\${DB_PASSWORD}"]`),
    'host.host.hcl': `host_config "a" {\nfile "/etc/a" {\nmode = "0600"\ncontent = "${secret}" x\n}\n}\n`,
    'variable.var.hcl': `path = "a"\nitems {\nplain = "${secret}" x\n}\n`,
    'variable.var.json': `{"Path": "a", "Items": {"plain": "${secret}" x}}`,
    'unclosed.config.hcl': `server {\nencrypt = "${secret}\n}\n`,
    'list.config.hcl': `server {\nencrypt = ["${secret}"]\n}\n`,
  };
}
