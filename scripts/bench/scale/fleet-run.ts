import { readdirSync, statSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { createSecureContext } from 'node:tls';
import type { Api } from '@roost/cli/client/api';
import { parseJoinToken } from '@roost/shared/join-token';
import type { WireDeployment } from '@roost/shared/wire/deployment';
import { counterOf, cpuSecondsOf } from '../proc.ts';
import type { Server, ServerProcesses } from '../server-processes.ts';
import { type BenchJob, jobFile } from './jobs.ts';
import type { Errand } from './reader.ts';
import { type Company, StandIn } from './stand-in.ts';

const patienceMs = 900_000;

/** One real server, and its fleet of stand-ins. */
export class FleetRun {
  readonly api: Api;
  readonly tally: Company['tally'] = { connected: 0, healthy: 0, assigned: 0, stopped: 0, reports: 0, lostSockets: 0 };
  readonly #servers: ServerProcesses;
  readonly #url: string;
  readonly #objections: string[] = [];
  #server: Server;
  #agents: StandIn[] = [];
  /** Of the processes that were killed. */
  #formerCpuSeconds = 0;

  constructor(servers: ServerProcesses, server: Server) {
    this.#servers = servers;
    this.#server = server;
    this.#url = servers.founderFile('address');
    this.api = servers.apiOf(server);
  }

  /** All dial at the same moment. */
  async join(nodes: number): Promise<void> {
    const company = {
      url: this.#url,
      // Shared, since making one for each socket would cost this process more than the handshakes.
      secureContext: createSecureContext({ ca: this.#servers.founderFile('ca.pem') }),
      joinSecret: parseJoinToken(this.#servers.founderFile('agent.token')).secret,
      tally: this.tally,
      objections: this.#objections,
    };
    this.#agents = Array.from({ length: nodes }, (_, index) => new StandIn(company, index));
    for (const agent of this.#agents) agent.dial();
    await this.whenAllConnected();
  }

  async submit(job: BenchJob, tag: number): Promise<void> {
    await this.api.put('/jobs', { Job: await this.api.put('/jobs/parse', { JobHCL: jobFile(job, tag) }) });
  }

  /** The agents are asked first, so that waiting costs the server nothing. */
  async whenDeployed(jobs: readonly BenchJob[], assigned: number): Promise<void> {
    const { tally } = this;
    await this.#until(
      'the agents run it all',
      () => tally.assigned >= assigned && tally.healthy + tally.stopped >= assigned,
    );
    for (const { name } of jobs) {
      const statusOf = async (): Promise<string> =>
        (await this.api.get<WireDeployment>(`/job/${name}/deployment`)).Status;
      await this.#until(`the deployment of ${name} succeeds`, async () => (await statusOf()) === 'successful');
    }
  }

  async killAndStart(): Promise<void> {
    this.#formerCpuSeconds = this.cpuSeconds();
    await this.#servers.stop(this.#server, 'SIGKILL');
    await this.#until('every agent notices', () => this.tally.connected === 0);
    this.#server = await this.#servers.start(this.#server.name, new URL(this.#url).port);
  }

  whenAllConnected(): Promise<void> {
    return this.#until('every agent is connected', () => this.tally.connected === this.#agents.length);
  }

  errandAbout(job: string): Errand {
    return {
      url: this.#url,
      caCert: this.#servers.founderFile('ca.pem'),
      token: this.#servers.founderFile('admin.token'),
      nodeIds: this.#agents.map(({ nodeId }) => nodeId),
      allocationIds: this.#agents.flatMap(({ work }) => [...work.keys()]),
      job,
    };
  }

  cpuSeconds(): number {
    return this.#formerCpuSeconds + cpuSecondsOf(this.#server.child.pid ?? 0);
  }

  memoryMiB(name: 'RssAnon' | 'VmHWM'): number {
    return counterOf(this.#server.child.pid ?? 0, 'status', name) / 1024;
  }

  storeMiB(): number {
    const folder = path.join(this.#servers.dataDirOf(this.#server.name), 'store');
    const sizeOf = (file: string): number => statSync(path.join(folder, file), { throwIfNoEntry: false })?.size ?? 0;
    return readdirSync(folder).reduce((sum, file) => sum + sizeOf(file), 0) / 2 ** 20;
  }

  close(): void {
    for (const agent of this.#agents) agent.close();
  }

  async #until(what: string, isSo: () => boolean | Promise<boolean>): Promise<void> {
    for (const startMs = performance.now(); performance.now() - startMs < patienceMs; await sleep(100)) {
      if (this.#objections.length > 0) throw new Error(`The server objects to an agent: ${this.#objections[0]}`);
      if (await isSo()) return;
    }
    throw new Error(`Gave up after ${patienceMs / 1000} s of waiting until ${what}.`);
  }
}
