import { RoostError } from '@roost/shared/errors';
import type { WireRollout } from '@roost/shared/wire/rollout';
import { jobWords } from '@roost/shared/words';

/** Where a rollout stands, in kubectl's words, which scripts look for. Throws when it has failed. */
export function describeProgress(rollout: WireRollout): string[] {
  const { Kind, Name, Namespace, Status, Reason, Diagnosis } = rollout;
  const subject = `${Kind === 'DaemonSet' ? 'daemon set' : Kind.toLowerCase()} ${JSON.stringify(Name)}`;
  const job = jobWords({ namespace: Namespace, id: Name });
  if (rollout.IsStopped) throw new RoostError('conflict', `${subject} is stopped.`, { hint: 'Run its file again.' });
  if (Kind === 'Job') {
    throw new RoostError('invalid', `${subject} is a ${rollout.Type} job, which runs to its end and has no rollout.`, {
      hint: `See where it stands: roost job status ${job}`,
    });
  }
  if (Status === 'failed') {
    const what = /progress.deadline/.test(Reason) ? 'exceeded its progress deadline' : 'failed to roll out';
    throw new RoostError('conflict', `${subject} ${what}`, {
      hint: [Diagnosis?.Summary, Diagnosis?.Hint, `See more: roost describe ${job}`].filter(Boolean).join('\n'),
    });
  }
  const paused = rollout.IsPaused ? [`${subject} is paused. Carry on: roost rollout resume ${job}`] : [];
  if (Status === 'complete') return [`${subject} successfully rolled out`, ...paused];
  const waiting = `Waiting for ${subject} rollout to finish: ${whatIsLeft(rollout)}...`;
  if (rollout.IsPaused || !Diagnosis?.NeedsOperator) return [waiting, ...paused];
  return [waiting, Diagnosis.Summary, Diagnosis.Hint].filter(Boolean);
}

function whatIsLeft({ Kind, Desired, Current, Updated, Available, HasHeldChanges }: WireRollout): string {
  const noun = Kind === 'DaemonSet' ? 'pods' : 'replicas';
  if (Updated < Desired) return `${Updated} out of ${Desired} new ${noun} have been updated`;
  if (Current > Updated) return `${Current - Updated} old ${noun} are pending termination`;
  if (HasHeldChanges && Available >= Desired) return 'its latest changes are held';
  return `${Available} of ${Updated} updated ${noun} are available`;
}
