import { defaultPool, type Pool, poolNameOf, type Selector } from '@roost/shared/pool';
import { labelOperators, type Requirement } from '@roost/shared/selector';
import type { Fields } from '../kubernetes/fields.ts';
import { describeForm, fits, mapOf, type NameForm, readOptionalName } from '../kubernetes/names.ts';
import { readRequirement } from '../kubernetes/selector.ts';
import { readShare } from '../kubernetes/strategy.ts';
import { quote } from '../quote.ts';
import { readDurationMs, readTimeoutMs } from './durations.ts';

/** Of pools and host configs. */
export const plainName: NameForm = {
  pattern: /^\w[\w.-]*$/,
  maxLength: 128,
  made: 'letters, digits, "_", and after the first also "-" and "."',
};

/** The keys that HCL and YAML spell differently. */
export type Spelling = Readonly<Record<'maxUnavailable' | 'allowDowntime' | 'stepTimeout', string>>;

/** All of a pool but its selectors, windows and meta. */
export function readPoolSettings(fields: Fields, name: string, keys: Spelling): Pool {
  const defaults = defaultPool(name);
  const parent = readOptionalName(fields, 'parent', plainName);
  const after = readPoolNames(fields, 'after');
  if (after.includes(name)) fields.invalid('after', 'names the pool itself, so it would never start.', 'Remove that.');
  const soakMs = readDurationMs(fields, 'soak') ?? 0;
  if (soakMs > 0 && after.length === 0)
    fields.ignore('soak', 'it counts from the pools in "after", and there are none');
  const isPaused = fields.flag('paused');
  return {
    ...defaults,
    description: fields.text('description') ?? '',
    parent: poolNameOf(parent ?? defaults.parent),
    maxUnavailable: readMaxUnavailable(fields, keys.maxUnavailable) ?? defaults.maxUnavailable,
    ...(isPaused !== undefined && { isPaused }),
    after,
    soakMs,
    allowsDowntime: fields.flag(keys.allowDowntime) ?? false,
    stepTimeoutMs: readTimeoutMs(fields, keys.stepTimeout) ?? defaults.stepTimeoutMs,
  };
}

export function readPoolNames(fields: Fields, key: string): string[] {
  const names = fields.take(key)?.kind === 'list' ? fields.texts(key) : (fields.text(key)?.split(/\s*,\s*/) ?? []);
  const wrong = names.find((name) => !fits(name, plainName));
  if (wrong !== undefined) fields.invalid(key, `has ${quote(wrong)}, but a name is ${describeForm(plainName)}.`);
  return [...new Set(names.map(poolNameOf))];
}

export function readExpression(fields: Fields): Requirement {
  return readRequirement(fields, labelOperators);
}

export function readMeta(owner: Fields, key: string): Record<string, string> {
  const meta = owner.child(key);
  return mapOf(meta, (name) => meta.text(name));
}

export function isEmptySelector({ labels, expressions }: Selector): boolean {
  return Object.keys(labels).length === 0 && expressions.length === 0;
}

export function refuseDefaultSelector(fields: Fields, key: string): void {
  const hint = 'Remove it, or give this pool another name.';
  fields.report(
    'invalid',
    key,
    'the default pool takes no node selector: it has the nodes that no other pool has.',
    hint,
  );
}

/** The role label has the name that Kubernetes-style files use. */
export function roleOf(pool: string): string {
  return pool === 'default' ? 'worker' : pool;
}

function readMaxUnavailable(fields: Fields, key: string): Pool['maxUnavailable'] | undefined {
  const share = readShare(fields, key);
  if (share?.amount === 0) {
    return fields.invalid(key, 'is 0, so no node could be updated.', 'To hold updates back, set paused to true.');
  }
  return share?.unit === 'percent' && share.amount > 100 ? fields.invalid(key, 'cannot be more than 100%.') : share;
}
