import path from 'node:path';
import * as v from 'valibot';
import type { Data } from './data.ts';
import type { DockerConfig, DriverConfig } from './driver-config.ts';

/** Powers over a host that a task or a pool gets only when the agent's own config grants them. */
export const consentSchema = v.picklist(['raw_exec', 'privileged', 'host_paths', 'host_updates']);
export type Consent = Data<typeof consentSchema>;

export function consentsNeededBy(config: DriverConfig): Consent[] {
  if (config.driver === 'raw_exec') return ['raw_exec'];
  const needed: Consent[] = [];
  if (config.privileged) needed.push('privileged');
  if (mountSourcesOf(config).some(isHostPath)) needed.push('host_paths');
  return needed;
}

/** As written, for every volume and bind mount. */
export function mountSourcesOf({ mounts = [], volumes = [] }: DockerConfig): string[] {
  const binds = mounts.filter(({ type }) => type === 'bind').map(({ source }) => source);
  return [...binds, ...volumes.map((volume) => volume.split(':', 1)[0] ?? '')];
}

export function describeMissingConsent(consent: Consent): string {
  const { what, setting } = wording[consent];
  return `its agent does not allow ${what}; start it with --allow ${consent}, or put ${setting} in its config`;
}

const wording: Readonly<Record<Consent, { readonly what: string; readonly setting: string }>> = {
  raw_exec: { what: 'raw_exec', setting: 'plugin "raw_exec" { config { enabled = true } }' },
  privileged: { what: 'privileged containers', setting: 'plugin "docker" { config { allow_privileged = true } }' },
  host_paths: { what: 'mounting host paths', setting: 'plugin "docker" { config { volumes { enabled = true } } }' },
  host_updates: { what: 'host updates', setting: 'client { host_updates { enabled = true } }' },
};

/** A relative source starts in the task's folder, and may go up one level, to the allocation's. */
function isHostPath(source: string): boolean {
  return path.posix.isAbsolute(source) || path.posix.join('task', source).startsWith('..');
}
