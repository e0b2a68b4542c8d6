import { existsSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { homedir } from 'node:os';
import path from 'node:path';
import { messageOf, RoostError } from '@roost/shared/errors';
import { readSmallText } from '@roost/shared/small-file';
import type Docker from 'dockerode';

/** Where an engine may be listening. */
export interface Endpoint {
  /** As in DOCKER_HOST. */
  readonly name: string;
  readonly options: Docker.DockerOptions & { readonly agent: http.Agent };
}

/** The one that was named, or else each of the usual sockets that exists. */
export function findEndpoints(host: string | undefined, env: NodeJS.ProcessEnv): Endpoint[] {
  const named = host || env.DOCKER_HOST;
  if (named && named !== 'unix://') return [parseHost(named, env)];
  const userFolder = env.XDG_RUNTIME_DIR ?? `/run/user/${process.getuid?.()}`;
  const sockets = [
    '/var/run/docker.sock',
    path.join(userFolder, 'docker.sock'),
    path.join(homedir(), '.docker/run/docker.sock'),
    '/run/podman/podman.sock',
    path.join(userFolder, 'podman/podman.sock'),
  ];
  return sockets.filter((socket) => existsSync(socket)).map(socketEndpoint);
}

function parseHost(host: string, env: NodeJS.ProcessEnv): Endpoint {
  if (host.startsWith('unix://')) return socketEndpoint(host.slice('unix://'.length));
  if (host.startsWith('/')) return socketEndpoint(host);
  if (host.startsWith('ssh://')) {
    throw new RoostError('unsupported', 'Roost cannot reach Docker over ssh://. Run an agent on that host instead.');
  }
  const url = URL.parse(host.includes('://') ? host.replace(/^https?:/, 'tcp:') : `tcp://${host}`);
  if (url?.protocol !== 'tcp:' || !url.hostname) {
    throw new RoostError('invalid', 'The Docker host should look like unix:///var/run/docker.sock or tcp://host:2376.');
  }
  const usesTls = Boolean(env.DOCKER_TLS_VERIFY) || host.startsWith('https:') || url.port === '2376';
  const protocol = usesTls ? 'https' : 'http';
  const port = url.port || (usesTls ? '2376' : '2375');
  const agent = usesTls ? new https.Agent(readCertificates(env)) : new http.Agent();
  return {
    name: `tcp://${url.hostname}:${port}`,
    options: { protocol, host: `${protocol}://${url.hostname}`, port, agent },
  };
}

/**
 * `host` is spelled out so that dockerode does not take it from the environment. Connections are not kept alive: an
 * engine that is shutting down refuses new ones, so the exits that it causes are not read as the tasks' own.
 */
function socketEndpoint(socketPath: string): Endpoint {
  return {
    name: `unix://${socketPath}`,
    options: { protocol: 'http', host: undefined, socketPath, agent: new http.Agent() },
  };
}

function readCertificates(env: NodeJS.ProcessEnv): https.AgentOptions {
  const read = (name: string): string | undefined => {
    const file = path.join(env.DOCKER_CERT_PATH || path.join(homedir(), '.docker'), name);
    try {
      return existsSync(file) ? readSmallText(file) : undefined;
    } catch (cause) {
      throw new RoostError('invalid', `Cannot read ${file}: ${messageOf(cause)}.`, { cause });
    }
  };
  return { ca: read('ca.pem'), cert: read('cert.pem'), key: read('key.pem') };
}
