import assert from 'node:assert/strict';
import type { HostOrder, HostReport } from '@roost/shared/host-update';

/** An agent's side of host updates, one step a tick. An update command with "fail" in it fails. */
export class SimulatedHost {
  readonly orders: HostOrder[] = [];
  /** By path. */
  files: Record<string, string> = {};
  report: HostReport | undefined;
  isOff = false;
  rebootTicks = 3;
  isFailingVerification = false;
  #offForTicks = 0;

  take(order: HostOrder, running: number) {
    if (this.orders.some(({ attemptId }) => attemptId === order.attemptId)) return;
    assert.equal(running, 0, 'a host is updated only when nothing runs on it');
    this.orders.push(order);
    this.report = { attemptId: order.attemptId, step: 'apply', outcome: 'pending', output: '' };
  }

  tick() {
    const [order, report] = [this.orders.at(-1), this.report];
    if (!order || report?.outcome !== 'pending') return;
    const { updates, files, reboot } = order.content;
    if (report.step === 'apply') {
      const fails = !order.isRollback && updates.some(({ script }) => script.includes('fail'));
      const step = reboot === 'always' ? 'reboot' : 'verify';
      this.report = fails ? { ...report, outcome: 'failed', output: 'exit status 1' } : { ...report, step };
      this.#offForTicks = 0;
    } else if (report.step === 'reboot') {
      this.isOff = this.#offForTicks++ < this.rebootTicks;
      if (!this.isOff) this.report = { ...report, step: 'verify' };
    } else if (this.isFailingVerification) this.report = { ...report, outcome: 'failed', output: 'no route to host' };
    else {
      this.files = Object.fromEntries(files.map(({ path, contentBase64 }) => [path, atob(contentBase64)]));
      this.report = { ...report, outcome: 'succeeded' };
    }
  }
}
