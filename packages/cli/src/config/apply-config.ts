import { evaluate } from '@roost/jobspec/hcl/evaluate';
import { parseHcl } from '@roost/jobspec/hcl/parser';
import { at, placeOf, type Range } from '@roost/jobspec/hcl/place';
import { Budget } from '@roost/jobspec/hcl/scope';
import type { Body, Expression } from '@roost/jobspec/hcl/syntax';
import { asString, objectValue, type Value } from '@roost/jobspec/hcl/value';
import { type Notice, type Place, RoostError } from '@roost/shared/errors';
import { didYouMean } from '@roost/shared/suggest';
import type { Input } from '../read-input.ts';
import type { Config, Role } from './config.ts';
import { labelledSetting, pluginAdvice } from './host-settings.ts';
import { lookalikes, reasonsUnused, settings } from './settings.ts';

export interface Applied {
  readonly config: Config;
  /** One for each setting or block that has no effect. */
  readonly notices: readonly Notice[];
}

/** Each costs a search for a suggestion. */
const mostNotices = 200;

/** Reads files in Nomad's agent HCL. A later setting overrides an earlier one. */
export function applyConfig(inputs: readonly Input[], role: Role): Applied {
  const config: Config = {};
  const notices: Notice[] = [];
  let unlistedCount = 0;
  const visit = (entry: Entry, prefix: string): void => {
    const path = `${prefix}${entry.name}`;
    const setting = settings[role].get(path) ?? (role === 'agent' ? labelledSetting(path) : undefined);
    if (setting)
      Object.assign(
        config,
        at(entry.range, () => setting(entry.value(), config)),
      );
    else if (entry.children && hasSettings(role, path)) for (const child of entry.children) visit(child, `${path}.`);
    else if (prefix === 'client.host_updates.') throw unknownHostSetting(role, prefix, entry);
    else if (notices.length < mostNotices)
      notices.push({ ...explainUnused(role, prefix, entry.name), place: withoutSecret(placeOf(entry.range)) });
    else unlistedCount++;
  };
  try {
    for (const input of inputs) for (const entry of entriesOf(parseConfig(input))) visit(entry, '');
  } catch (error) {
    if (!(error instanceof RoostError) || !error.place) throw error;
    throw new RoostError(error.code, error.message, { hint: error.hint, place: withoutSecret(error.place) });
  }
  if (unlistedCount > 0) notices.push({ message: `Ignoring ${unlistedCount} more settings.` });
  return { config, notices };
}

/** A setting or a block. Nomad reads these files as HCL1, in which `a { … }` and `a = { … }` are the same. */
interface Entry {
  readonly name: string;
  readonly range: Range;
  readonly children: readonly Entry[] | undefined;
  value(): Value;
}

function parseConfig({ file, text }: Input): Body {
  if (text.trimStart().startsWith('{')) {
    throw new RoostError('unsupported', `${file} is JSON, and Roost reads config files only as HCL.`);
  }
  // These two usually have quoted keys, which HCL2 allows only in an object. No column moves.
  return parseHcl(text.replace(/^([ \t]*(?:meta|options))[ \t]\{/gm, '$1={'), file);
}

function entriesOf(body: Body): Entry[] {
  const attributes = body.attributes.map(({ name, range, expression }) => assigned(name, range, expression));
  const blocks = body.blocks.map(({ type, labels, range, body: inner }): Entry => {
    const children = entriesOf(inner);
    const value = (): Value => objectValue(children.map((child) => [child.name, child.value()]));
    return { name: [type, ...labels].join('.'), range, children, value };
  });
  return [...attributes, ...blocks].sort((a, b) => a.range.start - b.range.start);
}

function assigned(name: string, range: Range, expression: Expression): Entry {
  const entries = expression.kind === 'object' ? expression.entries : undefined;
  const children = entries?.map(({ key, value }) =>
    assigned(
      at(key.range, () => asString(constant(key))),
      key.range,
      value,
    ),
  );
  return { name, range, children, value: () => constant(expression) };
}

function constant(expression: Expression): Value {
  return evaluate(expression, { variables: new Map(), functions: new Map(), budget: new Budget() });
}

function hasSettings(role: Role, path: string): boolean {
  return [...settings[role].keys()].some((known) => known === path || known.startsWith(`${path}.`));
}

function explainUnused(role: Role, prefix: string, name: string): Notice {
  const path = `${prefix}${name}`;
  const message = `Ignoring ${JSON.stringify(path)}: "roost ${role}" does not act on it.`;
  const other = role === 'server' ? 'agent' : 'server';
  if (hasSettings(role, path)) return { message, hint: `Write it as a block: ${name} { … }` };
  if (hasSettings(other, path)) return { message, hint: `It is for "roost ${other}".` };
  if (labelledSetting(path)) return { message, hint: 'It is for "roost agent".' };
  if (pluginAdvice.has(path)) return { message, hint: pluginAdvice.get(path) };
  if (lookalikes.has(path) || reasonsUnused.has(path)) return { message, hint: reasonsUnused.get(path) };
  const depth = name.split('.').length;
  const siblings = [...settings.server.keys(), ...settings.agent.keys()]
    .filter((known) => known.startsWith(prefix))
    .map((known) => known.slice(prefix.length).split('.').slice(0, depth).join('.'));
  return { message, hint: didYouMean(name, siblings) };
}

/** Ignoring a misspelt `root` would send updates to the real host. */
function unknownHostSetting(role: Role, prefix: string, { name, range }: Entry): RoostError {
  const hint = explainUnused(role, prefix, name).hint ?? 'Remove it.';
  return new RoostError('invalid', `host_updates has no setting ${JSON.stringify(name)}.`, {
    hint,
    place: placeOf(range),
  });
}

/** What a daemon prints at its start ends up in a log. */
function withoutSecret(place: Place): Place {
  const isSecret = /roost1\.|token|secret|password|encrypt|key/i.test(place.sourceLine ?? '');
  return isSecret ? { ...place, sourceLine: undefined } : place;
}
