import { randomUUID } from 'node:crypto';
import { nodeFacts } from '@roost/control/testing/samples';
import type { AllocationReport, Assignment } from '@roost/shared/allocation';
import { type AgentFrame, agentSocketPath, parseServerFrame, protocolVersion } from '@roost/shared/protocol';
import { WebSocket } from 'ws';

export interface Door {
  readonly url: string;
  readonly caCert: string;
  /** The join token's secret. */
  readonly secret: string;
}

/** A node on a real socket that runs nothing, and reports each allocation healthy after its `min_healthy_time`. */
export function joinScriptedAgent(door: Door, name: string, datacenter: string): Promise<WebSocket> {
  const headers = { authorization: `Bearer ${door.secret}` };
  const socket = new WebSocket(`${door.url}${agentSocketPath}`, { ca: door.caCert, headers });
  const send = (frame: AgentFrame): void => socket.send(JSON.stringify(frame));
  const phases = new Map<string, AllocationReport['phase']>();
  const report = (id: string, phase: AllocationReport['phase'], verdict?: AllocationReport['verdict']): void => {
    phases.set(id, phase);
    const isPassing = phase === 'running';
    send({ type: 'reports', reports: [{ id, phase, isPassing, verdict, digests: {}, tasks: [], checks: [] }] });
  };
  const advance = ({ id, intent, trial, group }: Assignment): void => {
    if (intent === 'prepare' && !phases.has(id)) report(id, 'prepared');
    if (intent === 'prepare' || phases.get(id) === 'running') return;
    report(id, 'running');
    const judge = (): unknown => phases.get(id) === 'running' && report(id, 'running', { trial, isHealthy: true });
    setTimeout(judge, group.update.minHealthyTimeMs).unref();
  };

  return new Promise((resolve, reject) => {
    socket.on('error', reject).on('open', () => {
      const facts = nodeFacts(name, { datacenter });
      send({ type: 'hello', protocol: protocolVersion, nodeId: randomUUID(), credential: randomUUID(), facts });
    });
    socket.on('message', (data) => {
      const frame = parseServerFrame(String(data));
      if (frame.type === 'error') reject(new Error(frame.message));
      if (frame.type === 'welcome') {
        const pings = setInterval(() => socket.ping(), frame.pingIntervalMs);
        socket.once('close', () => clearInterval(pings));
        resolve(socket);
      }
      if (frame.type !== 'desired') return;
      for (const id of frame.set.stopping) if (phases.get(id) !== 'complete') report(id, 'complete');
      frame.set.assignments.forEach(advance);
    });
  });
}
