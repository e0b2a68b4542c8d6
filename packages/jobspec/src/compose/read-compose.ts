import path from 'node:path';
import { parse } from 'yaml';
import type { Bundle } from '../bundle.ts';
import { defaultRestart, defaultUpdate } from '../nomad/model/defaults.ts';
import type { ComposeRequest } from './request.ts';

export interface ComposeBundle extends Bundle {
  readonly projectName: string;
  /** The anchor that the project's groups share. */
  readonly anchor: string;
}

/** So far only names and images. */
export function readCompose(request: ComposeRequest): ComposeBundle {
  const { file = '', text = '' } = request.files[0] ?? {};
  const name = request.projectName ?? path.basename(path.dirname(path.resolve(request.cwd, file)));
  const namespace = request.namespace ?? 'default';
  const anchor = `project/${name}`;
  const common = { meta: {}, constraints: [], services: [] };
  const groups = Object.entries<{ image: string }>(parse(text, { merge: true }).services).map(
    ([service, { image }]) => ({
      ...common,
      name: service,
      count: 1,
      update: defaultUpdate('service'),
      ports: [],
      anchors: [{ name: anchor, volumes: [] }],
      tasks: [
        {
          ...common,
          name: service,
          config: { driver: 'docker' as const, image },
          env: {},
          resources: { cpuMhz: 20, memoryMiB: 16 },
          restart: defaultRestart('service'),
          killTimeoutMs: 10_000,
          logs: { isEnabled: true, maxFiles: 5, maxFileSizeMiB: 10 },
        },
      ],
    }),
  );
  const job = {
    namespace,
    id: name,
    name,
    type: 'service' as const,
    priority: 50,
    datacenters: ['*'],
    nodePool: 'all',
    meta: {},
    constraints: [],
    groups,
    keptFields: [],
  };
  const source = { format: 'compose' as const, text, variableFlags: {}, variables: '' };
  const place = { file, line: 1, column: 1 };
  return {
    projectName: name,
    anchor,
    notices: [],
    resources: [{ type: 'job', kind: 'Job', namespace, name, place, job, source }],
  };
}
