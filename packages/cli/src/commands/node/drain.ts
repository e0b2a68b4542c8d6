import { formatDuration, parseDurationNs } from '@roost/shared/duration';
import { RoostError } from '@roost/shared/errors';
import type { WireNodeStub } from '@roost/shared/wire/node';
import type { WireDrainRequest } from '@roost/shared/wire/operations';
import { type Api, connect } from '../../client/api.ts';
import { findNode } from '../../client/find.ts';
import { serverFlags } from '../../client/target.ts';
import { defineCommand, exitCodes } from '../../command.ts';
import { followDrain } from '../../drain/follow.ts';
import { findOwnNode } from '../../drain/own-node.ts';
import { type Flag, type FlagValues, pair, refuseTogether, repeated, text, toggle } from '../../flags.ts';
import { askYesOrNo } from '../../terminal/ask.ts';
import { print } from '../../terminal/output.ts';

const defaultDeadlineNs = 3600e9;

const deadline: Flag<number> = {
  valueName: 'duration',
  help: 'stop whatever has not moved by then; 1h unless given',
  parse(value, name): number {
    const ns = parseDurationNs(value) ?? 0;
    if (ns > 0) return ns;
    throw new RoostError('invalid', `${name} takes a duration such as 30m, not ${JSON.stringify(value)}.`, {
      hint: 'To stop everything now, give -force. To wait for ever, give -no-deadline.',
    });
  },
};

const drainFlags = {
  enable: toggle('start a drain, or change the one under way'),
  disable: toggle('cancel the drain, and make the node eligible again'),
  monitor: toggle('only follow the drain that is under way'),
  deadline,
  noDeadline: toggle('wait for as long as it takes'),
  force: toggle('stop everything now, without waiting for replacements'),
  ignoreSystem: toggle('leave system jobs running'),
  keepIneligible: toggle('with -disable: still give it no new work'),
  detach: toggle('return at once, without following the drain'),
  self: toggle('act on the node that this command runs on'),
  yes: toggle('accept a node given by less than 8 characters of its id'),
  m: text('message', 'a note to keep with the drain'),
  meta: repeated(pair('a value to keep with the drain')),
  ...serverFlags,
};
type DrainFlags = FlagValues<typeof drainFlags>;

export const command = defineCommand({
  summary: "Move a node's work elsewhere, replacements first",
  details: 'Exit codes: 0 complete; 1 error, or the drain was cancelled.',
  args: '[node]',
  flags: drainFlags,
  examples: ['roost node drain -enable -deadline 10m pi-2', 'roost node drain -disable pi-2'],
  async run(flags, word?: string): Promise<number> {
    checkFlags(flags, word);
    const api = await connect(flags);
    const node = word === undefined ? await findOwnNode(api) : await findNode(api, word);
    if (!flags.enable && !flags.disable) return followDrain(api, node);
    if (word !== undefined && word !== node.Name && word.length < 8 && !flags.yes) await confirm(word, node);
    return flags.enable ? start(api, node, flags) : cancel(api, node, flags);
  },
});

function checkFlags(flags: DrainFlags, word: string | undefined): void {
  const deadlines = { '-deadline': flags.deadline, '-no-deadline': flags.noDeadline, '-force': flags.force };
  const forEnable = { ...deadlines, '-ignore-system': flags.ignoreSystem };
  refuseTogether({ '-enable': flags.enable, '-disable': flags.disable });
  refuseTogether({ '-monitor': flags.monitor, '-detach': flags.detach });
  refuseTogether({ '-monitor': flags.monitor, '-disable': flags.disable });
  refuseTogether(deadlines);
  if (!flags.enable && !flags.disable && !flags.monitor) throw invalid('Give -enable, -disable or -monitor.');
  if ((word === undefined) === !flags.self) throw invalid('Give either a node or -self.');
  const [stray] = Object.entries(forEnable).find(([, value]) => value) ?? [];
  if (stray && !flags.enable) throw invalid(`${stray} goes only with -enable.`);
  if (flags.keepIneligible && !flags.disable) throw invalid('-keep-ineligible goes only with -disable.');
  if ((flags.m || flags.meta) && !flags.enable && !flags.disable)
    throw invalid('-m and -meta do not go with -monitor.');
}

function invalid(message: string): RoostError {
  return new RoostError('invalid', message, { hint: 'See its flags: roost node drain -help' });
}

async function confirm(word: string, { Name }: WireNodeStub): Promise<void> {
  if (await askYesOrNo(`Change the drain of ${JSON.stringify(Name)}?`)) return;
  const message = `Changed nothing: ${JSON.stringify(word)} is only the start of the id of ${JSON.stringify(Name)}.`;
  throw new RoostError('invalid', message, { hint: "Give the node's name, or add -yes." });
}

async function start(api: Api, node: WireNodeStub, flags: DrainFlags): Promise<number> {
  const { ns, words } = deadlineOf(flags);
  const DrainSpec = { Deadline: ns, IgnoreSystemJobs: flags.ignoreSystem ?? false };
  await api.put(`/node/${node.ID}/drain`, { DrainSpec, Meta: metaOf(flags, 'message') } satisfies WireDrainRequest);
  print([`Draining node ${JSON.stringify(node.Name)}, ${words}.`]);
  return flags.detach ? exitCodes.ok : followDrain(api, node);
}

function deadlineOf({ force, noDeadline, deadline: ns = defaultDeadlineNs }: DrainFlags): {
  ns: number;
  words: string;
} {
  if (force) return { ns: -1, words: 'by force' };
  return noDeadline ? { ns: 0, words: 'with no deadline' } : { ns, words: `within ${formatDuration(ns / 1e6)}` };
}

async function cancel(api: Api, node: WireNodeStub, flags: DrainFlags): Promise<number> {
  const request: WireDrainRequest = {
    DrainSpec: null,
    MarkEligible: !flags.keepIneligible,
    Meta: metaOf(flags, 'cancel_message'),
  };
  await api.put(`/node/${node.ID}/drain`, request);
  const { SchedulingEligibility } = await api.get<WireNodeStub>(`/node/${node.ID}`);
  print([`Node ${JSON.stringify(node.Name)} is not draining, and is ${SchedulingEligibility} for new work.`]);
  return exitCodes.ok;
}

function metaOf({ meta = [], m }: DrainFlags, messageKey: string): Record<string, string> {
  return Object.fromEntries(m ? [...meta, [messageKey, m]] : meta);
}
