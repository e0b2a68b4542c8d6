import type { WireNodeStub } from '@roost/shared/wire/node';
import type { WireDrainHoldout, WireDrainProgress } from '@roost/shared/wire/operations';
import { shellWord, shortId } from '@roost/shared/words';
import type { Api } from '../client/api.ts';
import { watch } from '../client/watch.ts';
import { exitCodes } from '../command.ts';
import { inform, print } from '../terminal/output.ts';

/** Says what a drain waits for as that changes, until it ends. Returns the exit code. */
export async function followDrain(api: Api, node: WireNodeStub): Promise<number> {
  const name = JSON.stringify(node.Name);
  const onOutage = (): void => inform(['Lost the server. The drain is safe; trying again…']);
  const updates = watch<WireDrainProgress>(api, `/node/${node.ID}/drain`, { onOutage });
  let before: readonly WireDrainHoldout[] = [];
  for (;;) {
    const { LastDrain, Remaining } = (await updates.next()).value;
    if (!LastDrain) {
      print([`Node ${name} is not draining.`]);
      return exitCodes.ok;
    }
    if (LastDrain.Status === 'canceled') {
      print([`The drain of node ${name} was cancelled.`]);
      return exitCodes.failed;
    }
    inform(newsOf(before, Remaining));
    before = Remaining;
    if (LastDrain.Status === 'draining') continue;
    print([
      `Drain complete for node ${name}.`,
      `When it may take work again: roost node eligibility -enable ${shellWord(node.Name)}`,
    ]);
    return exitCodes.ok;
  }
}

function newsOf(before: readonly WireDrainHoldout[], now: readonly WireDrainHoldout[]): string[] {
  const reasons = new Map(before.map(({ AllocID, Reason }) => [AllocID, Reason]));
  const remaining = new Set(now.map(({ AllocID }) => AllocID));
  return [
    ...before.filter(({ AllocID }) => !remaining.has(AllocID)).map((each) => ({ ...each, Reason: 'it has left' })),
    ...now.filter(({ AllocID, Reason }) => reasons.get(AllocID) !== Reason),
  ].map(({ AllocID, Name, Reason }) => `  ${Name} (${shortId(AllocID)}): ${Reason}`);
}
