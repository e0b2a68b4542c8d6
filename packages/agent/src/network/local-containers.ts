import { once } from 'node:events';
import os from 'node:os';
import { messageOf } from '@roost/shared/errors';
import type { Logger } from '@roost/shared/log';
import type { DockerDriver } from '../drivers/docker/docker-driver.ts';
import type { Publisher } from '../drivers/docker/publishers.ts';
import type { RunTool } from './host-tools.ts';
import type { Shortcut } from './ruleset.ts';

export type PublisherSource = Pick<DockerDriver, 'publishers' | 'networkNamespaceOf'>;

/** The server waits for our routes, and those must not wait long for an engine that hangs. */
const lookDeadlineMs = 2000;
const hairpinDeadlineMs = 10_000;

/** Knows where on this host's bridges the published ports lead. */
export class LocalContainers {
  readonly #docker: PublisherSource;
  readonly #run: RunTool;
  readonly #log: Logger;
  #publishers: readonly (Publisher & { readonly bridge: string })[] = [];
  #isCurrent = false;
  #hairpinned = new Set<string>();

  constructor(docker: PublisherSource, run: RunTool, log: Logger) {
    this.#docker = docker;
    this.#run = run;
    this.#log = log;
  }

  doubt(): void {
    this.#isCurrent = false;
  }

  /** Asks the engine only when in doubt. If that does not answer, what it said last has to do. */
  async shortcuts(): Promise<Shortcut[]> {
    if (!this.#isCurrent) await this.#look();
    return this.#publishers.flatMap(({ ports, bridge }) => ports.map((port) => ({ ...port, bridge })));
  }

  /** A bridge never sends a packet back where it came from, unless told to. A container that reaches itself needs it. */
  async allowHairpins(): Promise<void> {
    const done = this.#hairpinned;
    this.#hairpinned = new Set(this.#publishers.map(({ attachmentId }) => attachmentId));
    for (const { containerId, attachmentId, bridge } of this.#publishers) {
      if (done.has(attachmentId)) continue;
      await this.#allowHairpin(containerId, bridge).catch((error: unknown) =>
        this.#log.warn({ containerId }, `A container may not reach itself through a Service: ${messageOf(error)}`),
      );
    }
  }

  async #look(): Promise<void> {
    this.#isCurrent = true;
    const signal = AbortSignal.timeout(lookDeadlineMs);
    // Connecting to the engine does not heed the signal.
    const overdue = once(signal, 'abort').then(() => undefined);
    const found = await Promise.race([this.#docker.publishers(signal).catch(() => undefined), overdue]);
    if (found) this.#publishers = onOwnBridges(found);
    else this.doubt();
  }

  async #allowHairpin(containerId: string, bridge: string): Promise<void> {
    const namespace = await this.#docker.networkNamespaceOf(containerId, AbortSignal.timeout(hairpinDeadlineMs));
    if (!namespace) return;
    // Inside, "16: eth0@if17" names the index of the other end, which the host shows as "17: veth3a1@if16".
    const inside = await this.#run('nsenter', [`--net=${namespace}`, 'ip', '-o', 'link']);
    const peers = [...inside.matchAll(/@if(\d+):/g)].map(([, index]) => index);
    const outside = await this.#run('ip', ['-o', 'link', 'show', 'master', bridge]);
    for (const [, index, name = ''] of outside.matchAll(/^(\d+): ([^@:]+)@/gm)) {
      if (peers.includes(index)) await this.#run('ip', ['link', 'set', name, 'type', 'bridge_slave', 'hairpin', 'on']);
    }
  }
}

/** The containers of a rootless or remote engine have addresses that mean nothing here. */
function onOwnBridges(publishers: readonly Publisher[]): (Publisher & { bridge: string })[] {
  const interfaces = Object.entries(os.networkInterfaces()).filter(([name]) => /^[\w.-]+$/.test(name));
  return publishers.flatMap((publisher) => {
    const [bridge] = interfaces.find(([, all]) => all?.some(({ address }) => address === publisher.gateway)) ?? [];
    return bridge ? [{ ...publisher, bridge }] : [];
  });
}
