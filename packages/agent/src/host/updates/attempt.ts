import { isDeepStrictEqual } from 'node:util';
import { type HostOrder, type HostReport, maxHostOutputLength } from '@roost/shared/host-update';
import { bootIdOf, type Host } from './host.ts';
import type { JournalRecord, Work } from './journal.ts';
import { planUpdate } from './plan.ts';
import { apply, explain, reboot, restore, verify } from './steps.ts';

/** Keeps a command that itself reboots the host, or restarts the agent, from doing so for ever. */
const maxStarts = 5;
const maxProblemsLength = 1500;

/** Passes on a report that is not worth recording. */
type Say = (report: HostReport) => void;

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
export async function advance(report: HostReport, work: Work, host: Host, say: Say): Promise<void> {
  const { journal, signal } = host;
  await host.shell.outwaitOrphan();
  if (work.failure !== undefined) return journal.record(await goBack(report, work, host));
  await journal.record({ work: { ...work, starts: work.starts + 1 } });
  const change = await doStep(report, work, host, say).catch((error: unknown) => {
    signal.throwIfAborted();
    return { work: { ...work, failure: explain(error) } };
  });
  await journal.record(change);
}

export function withOutcome(report: HostReport, outcome: HostReport['outcome'], output: string): HostReport {
  return { ...report, outcome, output: output.slice(0, maxHostOutputLength) };
}

async function doStep(report: HostReport, work: Work, host: Host, say: Say): Promise<Partial<JournalRecord>> {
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
      for (const command of plan.verifications)
        await verify(command, host, (output) => say(withOutcome(report, 'pending', output)));
      return {
        report: withOutcome(report, 'succeeded', ''),
        work: undefined,
        originals: plan.originals,
        hasRebooted: bootId !== undefined,
      };
  }
}

/** A host that has booted with the failed files boots again without them. They may have cut it off the network. */
async function goBack(report: HostReport, work: Work, host: Host): Promise<Partial<JournalRecord>> {
  const { plan, failure = '', restored } = work;
  const failed = (step: HostReport['step'], unitProblems: string, aboutBoot?: string): Partial<JournalRecord> => {
    const aboutUnits = unitProblems && `The previous files are back, but not every unit: ${unitProblems}`;
    const output = [failure, aboutBoot, aboutUnits].filter(Boolean).join('\n');
    return { report: withOutcome({ ...report, step }, 'failed', output), work: undefined };
  };
  if (restored) return failed('verify', restored.unitProblems, await bootAgain(work, restored.bootId, host));
  const unitProblems = (await restore(plan.back, host)).join('\n').slice(0, maxProblemsLength);
  const hasRebooted = report.step === 'verify' && work.bootId !== undefined;
  const isSameBoot = isDeepStrictEqual(plan.back.paths, plan.forward.paths) && plan.back.units.length === 0;
  if (!hasRebooted || isSameBoot) return failed(report.step, unitProblems);
  return {
    report: withOutcome({ ...report, step: 'reboot' }, 'pending', `${failure}\nIt reboots with the previous files.`),
    work: { ...work, starts: 0, restored: { bootId: await bootIdOf(host), unitProblems } },
  };
}

/** Says how it went. */
async function bootAgain(work: Work, bootId: string, host: Host): Promise<string> {
  const unbooted = 'The previous files are back, but the host has not booted with them.';
  if (work.starts >= maxStarts) return `${unbooted} Its reboot was interrupted ${work.starts} times.`;
  await host.journal.record({ work: { ...work, starts: work.starts + 1 } });
  try {
    await reboot(bootId, host);
    return 'The previous files are back, and the host has booted with them.';
  } catch (error) {
    host.signal.throwIfAborted();
    return `${unbooted} ${explain(error).slice(0, maxProblemsLength)}`;
  }
}
