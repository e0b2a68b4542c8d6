import { poolNameOf, type Selector } from '@roost/shared/pool';
import type { Resource } from '../bundle.ts';
import type { Fields } from '../kubernetes/fields.ts';
import type { Manifest } from '../kubernetes/manifest.ts';
import { readLabels } from '../kubernetes/names.ts';
import { limits } from './limits.ts';
import { isEmptySelector, readExpression, readPoolSettings, refuseDefaultSelector } from './pool-settings.ts';
import { machineConfigPoolRules } from './unused-fields.ts';
import { readWindow } from './window.ts';

const spelling = { maxUnavailable: 'maxUnavailable', allowDowntime: 'allowDowntime', stepTimeout: 'stepTimeout' };

export function readMachineConfigPool({ fields, described, nowMs }: Manifest): Resource {
  const name = poolNameOf(described.name);
  const spec = fields.child('spec', machineConfigPoolRules);
  const nodeSelector = readNodeSelector(spec, name);
  const configSelector = readSelector(spec, 'machineConfigSelector');
  const pool = {
    ...readPoolSettings(spec, name, spelling),
    ...(nodeSelector && { nodeSelector }),
    ...(configSelector && { configSelector }),
    windows: spec.children('windows', {}, limits.windows).map((window) => readWindow(window, 'timeZone', nowMs)),
  };
  return { ...described, name, type: 'pool', pool };
}

function readNodeSelector(spec: Fields, pool: string): Selector | undefined {
  const selector = readSelector(spec, 'nodeSelector');
  if (!selector || pool !== 'default') return selector;
  // OpenShift's own worker pool says this, and means what our default pool is.
  const keys = [...Object.keys(selector.labels), ...selector.expressions.map(({ key }) => key)];
  if (keys.join() !== 'node-role.kubernetes.io/worker') refuseDefaultSelector(spec, 'nodeSelector');
  return undefined;
}

/** In OpenShift an empty selector matches nothing, where ours would match everything. */
function readSelector(spec: Fields, key: string): Selector | undefined {
  const fields = spec.child(key);
  const labels = readLabels(fields, 'matchLabels');
  const selector = { labels, expressions: fields.children('matchExpressions').map(readExpression) };
  if (!isEmptySelector(selector)) return selector;
  if (spec.has(key)) spec.ignore(key, 'it is empty');
  return undefined;
}
