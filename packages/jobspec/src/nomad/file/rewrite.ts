import type { Json } from '@roost/shared/data';
import { type Draft, draftOf, draftsIn, type Reading } from './draft.ts';
import type { Struct } from './schema/field.ts';
import { group } from './schema/group.ts';
import { job, periodic } from './schema/job.ts';
import { affinity, constraint } from './schema/placement.ts';
import { groupScaling, taskScaling } from './schema/policies.ts';
import { task } from './schema/task.ts';

/** A block that was just read. Those inside it are already rewritten. */
export interface ReadBlock extends Reading {
  readonly draft: Draft;
  /** The values of the struct's shorthands. Their places are among the draft's keys. */
  readonly shorthands: Draft;
  readonly labels: readonly string[];
}

/** Does what Nomad does to a block of HCL beyond renaming its fields. */
export function rewrite(struct: Struct, block: ReadBlock): void {
  rewrites.get(struct)?.(block);
}

const rewrites = new Map<Struct, (block: ReadBlock) => void>([
  [job, rewriteJob],
  [periodic, rewritePeriodic],
  [group, rewriteGroup],
  [task, rewriteTask],
  [constraint, rewriteConstraint],
  [affinity, rewriteAffinity],
  [groupScaling, rewriteGroupScaling],
  [taskScaling, rewriteTaskScaling],
]);

function rewriteJob(block: ReadBlock): void {
  const { draft, shorthands, labels } = block;
  draft.ID ??= labels[0];
  draft.Name ??= labels[0];
  const groups = [...draftsIn(shorthands.tasks).map((lone) => groupAround(lone, block)), ...draftsIn(draft.TaskGroups)];
  if (groups.length > 0) draft.TaskGroups = groups;
  const inherited = inheritedSize(block);
  for (const member of groups.flatMap(({ Tasks }) => draftsIn(Tasks))) {
    block.budget.chargeSize(inherited);
    member.Vault ??= shorthands.vault;
    if (shorthands.secrets) member.Secrets = [...draftsIn(member.Secrets), ...draftsIn(shorthands.secrets)];
  }
}

function groupAround(lone: Draft, { places }: Reading): Draft {
  const draft = draftOf(group.fields, { Name: lone.Name, Tasks: [lone] });
  places.setObject(draft, places.rangeOf(lone));
  return draft;
}

/** What every task gets a copy of counts once for each, or a small file could print a huge job. */
function inheritedSize({ shorthands: { vault, secrets } }: ReadBlock): number {
  return JSON.stringify([vault, secrets]).length;
}

function rewritePeriodic({ draft }: ReadBlock): void {
  if (draft.Spec !== null || draft.Specs !== null) draft.SpecType = 'cron';
}

function rewriteGroup(block: ReadBlock): void {
  const { draft, shorthands } = block;
  for (const network of draftsIn(draft.Networks)) splitPorts(network, block);
  const inherited = inheritedSize(block);
  for (const member of draftsIn(draft.Tasks)) {
    block.budget.chargeSize(inherited);
    member.Vault ??= shorthands.vault;
    if (shorthands.secrets) inheritGroupSecrets(member, block);
  }
}

function inheritGroupSecrets(member: Draft, { shorthands, findings, places }: ReadBlock): void {
  const own = draftsIn(member.Secrets);
  member.Secrets = own.length === 0 ? shorthands.secrets : [...own, ...own];
  if (own.length === 0) return;
  findings.notice(
    places.rangeOf(member, ['Secrets']),
    "As in Nomad, a task with a secret block of its own gets its own twice, and none of its group's.",
    "Move the group's secret blocks into its tasks.",
  );
}

function rewriteTask(block: ReadBlock): void {
  const { draft, findings, places } = block;
  for (const resources of draftsIn([draft.Resources ?? {}])) {
    for (const network of draftsIn(resources.Networks)) splitPorts(network, block);
  }

  const identities = draftsIn(draft.Identities);
  const main = identities.find(({ Name }) => Name === '' || Name === 'default');
  if (main) {
    draft.Identity = main;
    draft.Identities = identities.filter((identity) => identity !== main);
  }

  const scaledTypes = new Set<Json | undefined>();
  for (const policy of draftsIn(draft.ScalingPolicies)) {
    if (scaledTypes.has(policy.Type)) {
      findings.error(
        places.rangeOf(policy),
        'This task already has a scaling block with this label.',
        'Merge the two.',
      );
    }
    scaledTypes.add(policy.Type);
  }
}

function splitPorts(network: Draft, { findings, places }: Reading): void {
  const ports = draftsIn(network.DynamicPorts);
  if (ports.length === 0) return;
  if (network.ReservedPorts) {
    findings.notice(
      places.rangeOf(network, ['ReservedPorts']),
      'As in Nomad, "reserved_ports" has no effect beside a port block.',
      'Write it as a port block with "static".',
    );
  }
  const isStatic = ({ Value }: Draft): boolean => Number(Value) > 0;
  const reserved = ports.filter(isStatic);
  const dynamic = ports.filter((port) => !isStatic(port));
  network.ReservedPorts = reserved.length > 0 ? reserved : null;
  network.DynamicPorts = dynamic.length > 0 ? dynamic : null;
}

function rewriteConstraint(block: ReadBlock): void {
  const { draft, shorthands, findings, places } = block;
  for (const name of ['version', 'semver', 'regexp', 'set_contains']) applyOperator(block, name, 'RTarget');
  applyOperator(block, 'distinct_hosts', 'RTarget');
  applyOperator(block, 'distinct_property', 'LTarget');
  draft.Operand ||= '=';

  for (const name of ['set_contains_all', 'set_contains_any', 'is_set', 'is_not_set']) {
    if (shorthands[name] === null) continue;
    findings.notice(
      places.rangeOf(draft, [name]),
      `As in Nomad, "${name}" has no effect as an attribute of a constraint.`,
      `Write operator = "${name}".`,
    );
  }
}

function rewriteAffinity(block: ReadBlock): void {
  for (const name of ['version', 'semver', 'regexp', 'set_contains_any', 'set_contains_all', 'set_contains']) {
    applyOperator(block, name, 'RTarget');
  }
  block.draft.Operand ||= '=';
}

/** `regexp = "x"` is short for `operator = "regexp"` with `value = "x"`. The last one applied wins. */
function applyOperator({ draft, shorthands, findings, places }: ReadBlock, name: string, target: string): void {
  const operand = String(shorthands[name] ?? '');
  if (operand === '') return;
  const range = places.rangeOf(draft, [name]);
  if ((draft.Operand && draft.Operand !== name) || (draft[target] && draft[target] !== operand)) {
    const hint = 'Give each comparison a block of its own.';
    findings.notice(range, `"${name}" replaces what else this block compares.`, hint);
  }
  draft.Operand = name;
  draft[target] = operand;
  places.setKey(draft, 'Operand', range);
  places.setKey(draft, target, range);
}

function rewriteGroupScaling(block: ReadBlock): void {
  setScalingType(block, 'horizontal');
}

function rewriteTaskScaling(block: ReadBlock): void {
  const resource = String(block.shorthands.resource).toLowerCase();
  if (resource === 'cpu' || resource === 'mem') setScalingType(block, `vertical_${resource}`);
  else
    block.findings.error(block.places.rangeOf(block.draft), 'The label of a task\'s scaling block is "cpu" or "mem".');
}

function setScalingType({ draft, findings, places }: ReadBlock, type: string): void {
  draft.Type ||= type;
  if (draft.Type === type) return;
  findings.error(
    places.rangeOf(draft, ['Type']),
    `The type of this scaling block can only be "${type}".`,
    'Remove it.',
  );
}
