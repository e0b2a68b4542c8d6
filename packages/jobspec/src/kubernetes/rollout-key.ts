import { createHash } from 'node:crypto';
import { type Json, type JsonObject, ownValue } from '@roost/shared/data';
import { sortedByKey } from '@roost/shared/text-order';
import { isList, isObject } from '../nomad/model/json-values.ts';
import { defaultPullPolicyOf } from './container.ts';
import { parseQuantity } from './resources.ts';

/**
 * Tells pod templates apart as Kubernetes does. The job would not do: Roost's own defaults give some different
 * templates the same job.
 */
export function rolloutKeyOf(template: Json): string {
  const normalised = JSON.stringify(normalise(template, 'template'));
  return createHash('sha256').update(normalised).digest('hex').slice(0, 16);
}

const probe = {
  initialDelaySeconds: 0,
  timeoutSeconds: 1,
  periodSeconds: 10,
  successThreshold: 1,
  failureThreshold: 3,
};
const container = {
  terminationMessagePath: '/dev/termination-log',
  terminationMessagePolicy: 'File',
  stdin: false,
  stdinOnce: false,
  tty: false,
};

/** What a Kubernetes server fills in or leaves out, by the key of the map or list that holds it. */
const serverDefaults: Readonly<Record<string, JsonObject>> = {
  spec: {
    dnsPolicy: 'ClusterFirst',
    restartPolicy: 'Always',
    serviceAccountName: 'default',
    schedulerName: 'default-scheduler',
    terminationGracePeriodSeconds: 30,
    enableServiceLinks: true,
    hostNetwork: false,
    hostIPC: false,
    hostPID: false,
  },
  containers: container,
  initContainers: container,
  ports: { protocol: 'TCP', hostPort: 0 },
  readinessProbe: probe,
  livenessProbe: probe,
  startupProbe: probe,
  httpGet: { scheme: 'HTTP', path: '/' },
  fieldRef: { apiVersion: 'v1' },
  resourceFieldRef: { divisor: 0 },
};

/** The keys of these are the user's own, and an empty value counts. */
const labelMaps = new Set(['labels', 'annotations', 'nodeSelector', 'matchLabels']);

/** A map becomes its sorted entries, less those that say nothing. */
function normalise(value: Json, key: string): Json {
  if (isList(value)) return value.map((item) => normalise(item, key));
  if (!isObject(value)) return value;
  const entries = sortedByKey(Object.entries(value));
  if (labelMaps.has(key)) return entries.map(([name, text]) => [name, text ?? '']);
  const defaults = defaultsOf(value, key);
  return entries.flatMap(([name, written = null]) => {
    const isQuantity = key === 'requests' || key === 'limits' || name === 'divisor';
    const part = isQuantity && written !== null ? amountOf(written) : normalise(written, name);
    const isEmpty = part === null || part === '' || (isList(part) && part.length === 0);
    return isEmpty || part === ownValue(defaults, name) ? [] : [[name, part]];
  });
}

function defaultsOf({ image, serviceAccountName }: JsonObject, key: string): JsonObject {
  return {
    ...ownValue(serverDefaults, key),
    serviceAccount: serviceAccountName,
    imagePullPolicy: typeof image === 'string' ? defaultPullPolicyOf(image) : undefined,
  };
}

/** 0.5 and 500m are the same. */
function amountOf(quantity: Json): number {
  return typeof quantity === 'object' ? Number.NaN : Number(parseQuantity(String(quantity)).toPrecision(15));
}
