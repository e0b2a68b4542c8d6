import { ownValue } from '@roost/shared/data';
import type { Affinity, Constraint, Spread } from '@roost/shared/job';
import { isMetBy } from '@roost/shared/selector';
import type { Fields } from './fields.ts';
import { dnsName, type Labels, labelKey, readLabels, readName, readOptionalName } from './names.ts';
import { type NodeRequirement, nodeOperators, readRequirement, readSelector, requirementsFor } from './selector.ts';
import { podAffinityRules, podTermRules, spreadRules } from './unused-fields.ts';

export interface Placement {
  readonly constraints: readonly Constraint[];
  readonly affinities?: readonly Affinity[];
  readonly spreads?: readonly Spread[];
}

const required = 'requiredDuringSchedulingIgnoredDuringExecution';
const preferred = 'preferredDuringSchedulingIgnoredDuringExecution';

/** Where a pod with these labels may run, and where it would rather. */
export function readPlacement(pod: Fields, labels: Labels): Placement {
  const nodeName = readOptionalName(pod, 'nodeName', dnsName);
  const affinity = pod.child('affinity');
  const nodeAffinity = affinity.child('nodeAffinity');
  const antiAffinity = affinity.child('podAntiAffinity');
  affinity.child('podAffinity', podAffinityRules);
  const requirements = [
    ...requirementsFor(readLabels(pod, 'nodeSelector')),
    ...requirementsFor(nodeName ? { 'metadata.name': nodeName } : {}),
    ...readRequiredTerms(nodeAffinity.child(required)),
  ];
  const apart = antiAffinity.children(required, podTermRules).flatMap((term) => readKeepApart(term, labels));
  const affinities = nodeAffinity.children(preferred).flatMap(readPreference);
  const spreads = [
    ...pod.children('topologySpreadConstraints', spreadRules).flatMap((each) => readTopologySpread(each, labels)),
    ...antiAffinity.children(preferred).flatMap((each) => {
      return readSpread(each.child('podAffinityTerm', podTermRules), labels, readWeight(each));
    }),
  ];
  return {
    constraints: [...requirements.flatMap(constraintsFor), ...apart],
    ...(affinities.length > 0 && { affinities }),
    ...(spreads.length > 0 && { spreads: spreads.filter(isFirstOfItsAttribute) }),
  };
}

/** From a map with `nodeSelectorTerms`. */
export function readNodeConstraints(selector: Fields): Constraint[] {
  return readRequiredTerms(selector).flatMap(constraintsFor);
}

const hostProperty = 'node.unique.name';
const wellKnownLabels: Labels = {
  'metadata.name': hostProperty,
  'kubernetes.io/hostname': hostProperty,
  'kubernetes.io/os': 'attr.kernel.name',
  'beta.kubernetes.io/os': 'attr.kernel.name',
  'kubernetes.io/arch': 'attr.cpu.arch',
  'beta.kubernetes.io/arch': 'attr.cpu.arch',
  'topology.kubernetes.io/zone': 'node.datacenter',
  'failure-domain.beta.kubernetes.io/zone': 'node.datacenter',
};

function attributeFor(label: string): string {
  return `\${${ownValue(wellKnownLabels, label) ?? `meta.${label}`}}`;
}

function constraintsFor({ key, operator, values }: NodeRequirement): Constraint[] {
  const attribute = attributeFor(key);
  switch (operator) {
    case 'In':
      return [{ attribute, operator: values.length === 1 ? '=' : 'set_contains_any', value: values.join(',') }];
    case 'NotIn':
      return values.map((value) => ({ attribute, operator: '!=', value }));
    case 'Exists':
    case 'DoesNotExist':
      return [{ attribute, operator: operator === 'Exists' ? 'is_set' : 'is_not_set', value: '' }];
    case 'Gt':
    case 'Lt':
      return values.map((value) => ({ attribute, operator: operator === 'Gt' ? '>' : '<', value }));
  }
}

function readNodeTerm(term: Fields): NodeRequirement[] {
  const expressions = [...term.children('matchExpressions'), ...term.children('matchFields')];
  if (expressions.length === 0) term.missing('matchExpressions');
  return expressions.map((each) => readRequirement(each, nodeOperators));
}

/** Terms are alternatives, which constraints can express only as several values of one label. */
function readRequiredTerms(selector: Fields): NodeRequirement[] {
  const terms = selector.children('nodeSelectorTerms').map(readNodeTerm);
  const all = terms.flat();
  const [first] = all;
  if (terms.length <= 1 || !first) return all;
  if (all.length === terms.length && all.every(({ key, operator }) => key === first.key && operator === 'In')) {
    return [{ ...first, values: all.flatMap(({ values }) => values) }];
  }
  const instead = 'Give the nodes one meta key in common, and select them by it.';
  return selector.unsupported('nodeSelectorTerms', 'alternative terms on different labels', instead) ?? [];
}

function readWeight(fields: Fields): number {
  return fields.integer('weight', 1, 100) ?? fields.missing('weight') ?? 1;
}

function readPreference(fields: Fields): Affinity[] {
  const weight = readWeight(fields);
  const constraints = readNodeTerm(fields.child('preference')).flatMap(constraintsFor);
  if (constraints.length > 1) fields.notice('preference', 'is weighed in parts: a node that meets some scores some.');
  return constraints.map((constraint) => ({ ...constraint, weight: Math.ceil(weight / constraints.length) }));
}

function selectsItself(term: Fields, labels: Labels): boolean {
  const requirements = readSelector(term.child('labelSelector'));
  return term.has('labelSelector') && requirements.every((requirement) => isMetBy(labels, requirement));
}

function readKeepApart(term: Fields, labels: Labels): Constraint[] {
  const attribute = attributeFor(readName(term, 'topologyKey', labelKey));
  if (!selectsItself(term, labels)) {
    const instead = 'Give the two workloads different nodeSelectors.';
    return term.unsupported('labelSelector', 'keeping away from other workloads', instead) ?? [];
  }
  return attribute === `\${${hostProperty}}`
    ? [{ attribute: '', operator: 'distinct_hosts', value: 'true' }]
    : [{ attribute, operator: 'distinct_property', value: '1' }];
}

function readSpread(term: Fields, labels: Labels, weight: number): Spread[] {
  const attribute = attributeFor(readName(term, 'topologyKey', labelKey));
  if (selectsItself(term, labels)) return [{ attribute, weight, targets: [] }];
  term.ignore('labelSelector', "Roost spreads only a workload's own pods, and this does not select them");
  return [];
}

function readTopologySpread(fields: Fields, labels: Labels): Spread[] {
  if (fields.integer('maxSkew', 1) === undefined) fields.missing('maxSkew');
  const isStrict = fields.oneOf('whenUnsatisfiable', ['DoNotSchedule', 'ScheduleAnyway']) !== 'ScheduleAnyway';
  if (isStrict)
    fields.notice('whenUnsatisfiable', 'is not strict: Roost spreads as evenly as the room on nodes allows.');
  return readSpread(fields, labels, isStrict ? 100 : 50);
}

function isFirstOfItsAttribute(spread: Spread, index: number, all: readonly Spread[]): boolean {
  return all.findIndex(({ attribute }) => attribute === spread.attribute) === index;
}
