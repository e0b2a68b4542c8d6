import assert from 'node:assert';
import type { Host } from '../machines/host.ts';
import type { Random } from '../random.ts';
import type { Timeline } from '../timeline.ts';

/** The run under way. The stand-ins for modules and globals are called by product code, and have no other way to it. */
export interface Present {
  readonly timeline: Timeline;
  readonly random: Random;
  readonly hosts: ReadonlyMap<string, Host>;
}

let current: Present | undefined;

export function enter(run: Present): void {
  current = run;
}

export function present(): Present {
  assert(current, 'a simulation is under way');
  return current;
}

/** Each host's files lie under its name, as in /pi-1/data, and it dials the server at http://pi-1. */
export function hostAt(path: string): Host {
  const host = present().hosts.get(path.split('/', 2)[1] ?? '');
  assert(host, `${path} is on a simulated host`);
  return host;
}
