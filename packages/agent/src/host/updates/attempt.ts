import { type HostOrder, type HostReport, maxHostOutputLength } from '@roost/shared/host-update';
import { bootIdOf, type Host } from './host.ts';
import type { JournalRecord, Work } from './journal.ts';
import { planUpdate } from './plan.ts';
import { apply, explain, reboot, restore, verify } from './steps.ts';

/** Keeps a command that itself reboots the host, or restarts the agent, from doing so for ever. */
const maxStarts = 5;
const maxUnitProblemsLength = 1500;

/** Records an attempt with its plan. From then on it needs no server. */
export async function begin(order: HostOrder, host: Host): Promise<void> {
  const report: HostReport = { attemptId: order.attemptId, step: 'apply', outcome: 'pending', output: '' };
  await host.shell.outwaitOrphan();
  const change = await planUpdate(order, host).then(
    (plan) => ({ root: host.files.root, report, work: { plan, starts: 0 } }),
    (error: unknown) => ({ report: withOutcome(report, 'failed', `${explain(error)}\nNothing was changed.`) }),
  );
  host.signal.throwIfAborted();
  await host.journal.record(change);
}

/** Does the step that the journal names, from its start, and records which comes next. */
export async function advance(report: HostReport, work: Work, host: Host): Promise<void> {
  const { journal, signal } = host;
  await host.shell.outwaitOrphan();
  if (work.failure !== undefined) return journal.record(await goBack(report, work, host));
  await journal.record({ work: { ...work, starts: work.starts + 1 } });
  const change = await doStep(report, work, host).catch((error: unknown) => {
    signal.throwIfAborted();
    return { work: { ...work, failure: explain(error) } };
  });
  await journal.record(change);
}

export function withOutcome(report: HostReport, outcome: HostReport['outcome'], output: string): HostReport {
  return { ...report, outcome, output: output.slice(0, maxHostOutputLength) };
}

async function doStep(report: HostReport, work: Work, host: Host): Promise<Partial<JournalRecord>> {
  const { plan, starts, bootId } = work;
  if (starts >= maxStarts) {
    const cause = 'An update or verify command must not restart the agent or reboot the host.';
    throw new Error(`The ${report.step} step was interrupted ${starts} times. ${cause}`);
  }
  const toVerify = { report: { ...report, step: 'verify' as const }, work: { plan, starts: 0, bootId } };
  switch (report.step) {
    case 'apply':
      if (!(await apply(plan, host))) return toVerify;
      return { report: { ...report, step: 'reboot' }, work: { plan, starts: 0, bootId: await bootIdOf(host) } };
    case 'reboot':
      await reboot(bootId, host);
      return toVerify;
    case 'verify':
      for (const command of plan.verifications) await verify(command, host);
      return { report: withOutcome(report, 'succeeded', ''), work: undefined, originals: plan.originals };
  }
}

async function goBack(report: HostReport, work: Work, host: Host): Promise<Partial<JournalRecord>> {
  const problems = (await restore(work.plan.back, host)).join('\n').slice(0, maxUnitProblemsLength);
  const hasRebooted = report.step === 'verify' && work.bootId !== undefined;
  const lines = [
    work.failure,
    hasRebooted && 'The previous files are back, but the host has not booted with them.',
    problems && `The previous files are back, but not every unit: ${problems}`,
  ];
  return { report: withOutcome(report, 'failed', lines.filter(Boolean).join('\n')), work: undefined };
}
