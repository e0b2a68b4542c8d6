import assert from 'node:assert';
import { defaultAutopilotConfig } from '../config.ts';
import { decide, type Move } from '../decide.ts';
import { type Answer, type ObservedServer, observe, unobserved } from '../observe.ts';
import type { AutopilotConfig } from '../records.ts';

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };
export type Host = Mutable<ObservedServer> & { isDown: boolean; answer: Partial<Answer> };

/** Servers that are pinged once a second and do as autopilot says. Every step is checked against the quorum. */
export class Fleet {
  readonly config: AutopilotConfig;
  readonly steps: string[] = [];
  hosts: Host[] = [];
  nowMs = 0;

  /** The first voter leads. */
  constructor(voters: Record<string, Partial<Host>>, config: Partial<AutopilotConfig> = {}) {
    this.config = { ...defaultAutopilotConfig, ...config };
    for (const [at, [name, facts]] of Object.entries(voters).entries()) {
      this.join(name, { isVoter: true, isLeader: at === 0, ...facts });
    }
  }

  join(name: string, facts: Partial<Host> = {}) {
    this.hosts.push({
      id: `${name}-0123456789`,
      name,
      url: `https://${name}.test:4646`,
      datacenter: 'dc1',
      zone: '',
      version: '1.7.0',
      upgradeVersion: '',
      isVoter: false,
      isLeader: false,
      isRebooting: false,
      health: unobserved(this.nowMs),
      isDown: false,
      answer: {},
      ...facts,
    });
  }

  host(name: string) {
    return this.hosts.find((host) => host.name === name) ?? assert.fail(`no server ${name}`);
  }

  set(name: string, facts: Partial<Host>) {
    Object.assign(this.host(name), facts);
  }

  voters() {
    return this.hosts
      .filter((host) => host.isVoter)
      .map((host) => host.name)
      .sort();
  }

  waitOf(name: string) {
    return decide(this.hosts, this.config, this.nowMs).waits.get(this.host(name).id);
  }

  /** A new leader knows nothing of what the last one saw. */
  elect(name: string) {
    for (const host of this.hosts)
      Object.assign(host, { isLeader: host.name === name, health: unobserved(this.nowMs) });
  }

  ping(afterMs = 1000) {
    this.nowMs += afterMs;
    for (const host of this.hosts) {
      const answer = { kind: 'answer', tookMs: 1, index: 1, lag: 0, ...host.answer } as const;
      host.health = observe(host.health, host.isDown ? { kind: 'silence' } : answer, this.config, this.nowMs);
    }
  }

  /** Returns the steps that were taken meanwhile. */
  run(seconds: number, afterStep?: (step: Move) => void) {
    const before = this.steps.length;
    for (let second = 0; second < seconds; second++) {
      this.ping();
      const { step } = decide(this.hosts, this.config, this.nowMs);
      if (!step) continue;
      this.#take(step);
      afterStep?.(step);
    }
    return this.steps.slice(before);
  }

  #take({ kind, server }: Move) {
    const host = this.host(server.name);
    const story = `${kind} ${host.name}`;
    this.steps.push(story);
    this.#assertQuorum(`before ${story}`);
    assert(!host.isLeader, `${story}: it leads`);
    if (kind === 'promote') {
      assert(!host.isVoter && !host.answer.etcdProblem, `${story}: it cannot take a vote`);
      assert(
        this.nowMs - (host.health.healthySinceMs ?? Infinity) >= this.config.stabilizationMs,
        `${story}: unstable`,
      );
      assert(!this.hosts.some((each) => each.isVoter && each.isDown), `${story}: etcd would refuse`);
    }
    if (kind === 'transfer-leadership') assert(host.isVoter && !host.isDown, `${story}: it cannot lead`);
    if (kind === 'demote') assert(host.isVoter, `${story}: it has no vote`);
    if (kind === 'remove') this.hosts = this.hosts.filter((each) => each !== host);
    host.isVoter = kind === 'promote' || kind === 'transfer-leadership';
    this.#assertQuorum(`after ${story}`);
    if (kind === 'transfer-leadership') this.elect(host.name);
  }

  #assertQuorum(when: string) {
    const voters = this.hosts.filter((host) => host.isVoter);
    const healthy = voters.filter((host) => host.health.healthySinceMs !== undefined);
    assert(healthy.length * 2 > voters.length, `no quorum ${when}`);
  }
}
