import { rebootPolicySchema } from '@roost/shared/host-update';
import { type HostConfig, type Pool, poolNameOf, roleLabel, type Selector } from '@roost/shared/pool';
import type { Resource } from '../bundle.ts';
import { Fields } from '../kubernetes/fields.ts';
import type { Findings } from '../kubernetes/findings.ts';
import { readLabels, readOptionalName } from '../kubernetes/names.ts';
import { scalarOf } from '../kubernetes/tree.ts';
import { quote } from '../quote.ts';
import type { Section } from './hcl-sections.ts';
import { checkDropInName, decodeBase64, defaultMode, HostParts, parseMode } from './host-parts.ts';
import { limits } from './limits.ts';
import { checkName, checkPoolName, noIdentities, oneScheduler } from './nomad-pool.ts';
import {
  isEmptySelector,
  plainName,
  readExpression,
  readMeta,
  readPoolNames,
  readPoolSettings,
  refuseDefaultSelector,
  roleOf,
} from './pool-settings.ts';
import { readWindow } from './window.ts';

const spelling = { maxUnavailable: 'max_unavailable', allowDowntime: 'allow_downtime', stepTimeout: 'step_timeout' };

/** Reads a `node_pool` or a `host_config` block. */
export function readSection(section: Section, findings: Findings, nowMs: number): Resource {
  const block = open(section, findings, `${section.type} ${quote(section.label)}`);
  const described = { namespace: '', name: block.label, place: block.fields.placeOf('') };
  return section.type === 'node_pool'
    ? { ...described, kind: 'MachineConfigPool', type: 'pool', pool: readPool(block, nowMs) }
    : { ...described, kind: 'MachineConfig', type: 'host-config', config: readHostConfig(block) };
}

interface Opened {
  readonly label: string;
  readonly fields: Fields;
  blocks(type: string): Opened[];
}

function open({ label, range, settings, inner }: Section, findings: Findings, title: string): Opened {
  const origin = { source: range.source, mayHoldSecrets: false };
  return {
    label,
    fields: new Fields({ findings, origin, title, hasKnownKeys: true }, settings, range),
    blocks: (type) => inner.filter((each) => each.type === type).map((each) => open(each, findings, title)),
  };
}

function readPool(block: Opened, nowMs: number): Pool {
  const { label: name, fields } = block;
  checkPoolName(fields, '', name);
  block.blocks('scheduler_config')[0]?.fields.notice('', `scheduler_config has no effect: ${oneScheduler}.`);
  if (fields.has('node_identity_ttl')) fields.ignore('node_identity_ttl', noIdentities);
  const [nodes] = block.blocks('node_selector');
  if (nodes && name === 'default') refuseDefaultSelector(nodes.fields, '');
  const configSelector = readConfigSelector(block);
  const windows = block.blocks('window');
  windows[limits.windows]?.fields.report('too-large', '', `a pool has at most ${limits.windows} windows.`);
  return {
    ...readPoolSettings(fields, name, spelling),
    meta: readMeta(fields, 'meta'),
    ...(nodes && { nodeSelector: readSelector(nodes) }),
    ...(configSelector && { configSelector }),
    windows: windows.slice(0, limits.windows).map((window) => readWindow(window.fields, 'time_zone', nowMs)),
  };
}

function readConfigSelector({ label, fields, blocks }: Opened): Selector | undefined {
  const [written] = blocks('config_selector');
  const others = readPoolNames(fields, 'configs_from');
  if (others.length === 0) return written && readSelector(written);
  if (written) fields.invalid('configs_from', 'cannot stand beside a config_selector.', 'Keep one.');
  const values = [...new Set([...others, label].map(roleOf))];
  return { labels: {}, expressions: [{ key: roleLabel, operator: 'In', values }] };
}

function readSelector({ fields, blocks }: Opened): Selector {
  const expressions = blocks('expression').map((each) => readExpression(each.fields));
  const selector = { labels: readLabels(fields, 'labels'), expressions };
  if (isEmptySelector(selector)) {
    const hint = 'Give it labels = { KEY = "VALUE" } or an expression block, or remove it.';
    fields.report('invalid', '', 'this selector is empty, so it would match everything.', hint);
  }
  return selector;
}

function readHostConfig({ label: name, fields, blocks }: Opened): HostConfig {
  checkName(fields, '', name);
  const parts = new HostParts();
  for (const file of blocks('file')) readFile(file, parts);
  for (const unit of blocks('unit')) readUnit(unit, parts);
  for (const step of ['update', 'verify'] as const) {
    for (const each of blocks(step)) parts.addCommand(step, { fields: each.fields, key: 'command' }, 'timeout');
  }
  const reboot = fields.oneOf('reboot', rebootPolicySchema.options) ?? 'never';
  return parts.toConfig({ name, labels: readConfigLabels(fields), reboot });
}

function readConfigLabels(fields: Fields): HostConfig['labels'] {
  const labels = readLabels(fields, 'labels');
  const pool = readOptionalName(fields, 'pool', plainName);
  if (pool === undefined && Object.keys(labels).length > 0) return labels;
  if (roleLabel in labels) fields.invalid('pool', `cannot stand beside the label ${roleLabel}.`, 'Keep one.');
  return { ...labels, [roleLabel]: roleOf(poolNameOf(pool ?? 'default')) };
}

function readFile({ label: path, fields }: Opened, parts: HostParts): void {
  const [user, group] = ['user', 'group'].map((key) => {
    const written = scalarOf(fields.take(key));
    return typeof written === 'number' ? String(written) : fields.text(key);
  });
  const content = readContent(fields) ?? Buffer.alloc(0);
  parts.addFile({ fields, key: '' }, { path, content, mode: readMode(fields) ?? defaultMode, user, group });
}

function readContent(fields: Fields): Buffer | undefined {
  if (!fields.has('content_base64')) {
    if (!fields.has('content')) fields.missing('content', 'Add content = "..." or content = file("PATH").');
    return Buffer.from(fields.text('content') ?? '');
  }
  if (fields.has('content')) return fields.invalid('content_base64', 'cannot stand beside content.', 'Keep one.');
  const bytes = decodeBase64(fields.text('content_base64') ?? '');
  return bytes ?? fields.invalid('content_base64', 'is not base64.', 'Use filebase64("PATH"), or content for text.');
}

/** HCL has no octal numbers, so without quotes 0644 could not be told from Ignition's decimal 420. */
function readMode(fields: Fields): number | undefined {
  if (!fields.has('mode')) return undefined;
  const written = scalarOf(fields.take('mode'));
  const mode = typeof written === 'string' ? parseMode(written) : undefined;
  return mode ?? fields.invalid('mode', 'must be octal digits in quotes.', 'For example: mode = "0644"');
}

function readUnit({ label: name, fields, blocks }: Opened, parts: HostParts): void {
  const dropIns = blocks('drop_in').map((each) => ({
    name: checkDropInName({ fields: each.fields, key: '' }, each.label),
    content: each.fields.requiredText('content'),
  }));
  parts.addUnit(
    { fields, key: '' },
    {
      name,
      content: fields.text('content'),
      dropIns,
      isEnabled: fields.flag('enabled'),
      isMasked: fields.flag('masked'),
      restarts: fields.flag('restart') ?? false,
    },
  );
}
