import { RoostError } from '@roost/shared/errors';
import type { WireServiceInstance } from '@roost/shared/wire/service';

type Test = (instance: WireServiceInstance) => boolean;

const textFields = [
  'ID',
  'ServiceName',
  'Namespace',
  'NodeID',
  'NodeName',
  'Datacenter',
  'JobID',
  'AllocID',
  'Address',
  'Port',
] as const;
const value = /"(?:[^"\\]|\\.)*"|`[^`]*`|[\w./-]+/.source;
const clause = new RegExp(
  String.raw`\s*(?:(?<field>\w+)\s*(?<operator>==|!=|contains\b|not\s+contains\b)\s*(?<value>${value})|` +
    String.raw`(?<item>${value})\s+(?<membership>in|not\s+in)\s+(?<list>\w+))\s*(?<joint>and\b|or\b|$)`,
  'y',
);
const maxLength = 4096;

/** The part of Nomad's filter language that is used on services. Traefik sends: Tags contains "traefik.enable=true" */
export function readServiceFilter(filter: string | undefined): Test {
  if (filter === undefined) return () => true;
  if (filter.length > maxLength) throw unsupported();
  const alternatives: Test[][] = [[]];
  clause.lastIndex = 0;
  for (let joint: string | undefined = 'and'; joint; ) {
    const found = clause.exec(filter)?.groups;
    if (!found) throw unsupported();
    const operator = found.operator ?? found.membership ?? '';
    alternatives.at(-1)?.push(testOf(found.field ?? found.list, operator, unquoted(found.value ?? found.item ?? '')));
    joint = found.joint;
    if (joint === 'or') alternatives.push([]);
  }
  return (instance) => alternatives.some((tests) => tests.every((passes) => passes(instance)));
}

function testOf(name: string | undefined, operator: string, text: string): Test {
  const isNegated = /^(!|not)/.test(operator);
  const isEquality = operator.endsWith('=');
  if (name === 'Tags' && !isEquality) return ({ Tags }) => Tags.includes(text) !== isNegated;
  const field = textFields.find((each) => each === name);
  if (!field) throw unsupported();
  return (instance) => {
    const actual = String(instance[field]);
    return (isEquality ? actual === text : actual.includes(text)) !== isNegated;
  };
}

function unquoted(written: string): string {
  if (!written.startsWith('"')) return written.replaceAll('`', '');
  try {
    return JSON.parse(written);
  } catch {
    throw unsupported();
  }
}

function unsupported(): RoostError {
  return new RoostError('unsupported', 'The query parameter "filter" is not supported with this expression.', {
    hint: `It takes clauses such as Tags contains "web" and JobID == "blog", joined by "and" or "or", on Tags, ${textFields.join(', ')}.`,
  });
}
