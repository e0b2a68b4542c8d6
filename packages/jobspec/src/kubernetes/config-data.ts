import { isBase64 } from '@roost/shared/go-text';
import { type Resource, variableItemOf, variablePathOf } from '../bundle.ts';
import type { Fields } from './fields.ts';
import { limits } from './limits.ts';
import type { Manifest } from './manifest.ts';
import { dataKey, describeForm, fits, mapOf } from './names.ts';

type Items = Record<string, string>;

export function readConfigMap(manifest: Manifest): Resource {
  return variableFor(manifest, 'ConfigMap', readData(manifest.fields, 'binaryData', 'data'));
}

export function readSecret(manifest: Manifest): Resource {
  const { fields } = manifest;
  // The other types only tell Kubernetes which keys to expect.
  if (fields.text('type') === 'kubernetes.io/service-account-token') {
    fields.unsupported('type', 'tokens of service accounts', 'Remove the Secret: Roost has no Kubernetes API.');
  }
  return variableFor(manifest, 'Secret', readData(fields, 'data', 'stringData'));
}

/** Text wins over base64 under the same key.  */
function readData(fields: Fields, encodedKey: string, textKey: string): Items {
  const encoded = Object.entries(readItems(fields.child(encodedKey), readBase64));
  const texts = readItems(fields.child(textKey), (map, key) => map.text(key));
  const decoded = encoded
    .filter(([key]) => !Object.hasOwn(texts, key))
    .map(([key, base64]) => variableItemOf(key, Buffer.from(base64, 'base64')));
  return { ...Object.fromEntries(decoded), ...texts };
}

function variableFor({ fields, described }: Manifest, kind: 'ConfigMap' | 'Secret', items: Items): Resource {
  const sizeBytes = Buffer.byteLength(Object.entries(items).flat().join(''));
  if (sizeBytes > limits.dataBytes) {
    fields.report('too-large', 'data', `it holds ${sizeBytes} bytes, and the limit is ${limits.dataBytes}.`);
  }
  return { ...described, type: 'variable', path: variablePathOf(kind, described.name), items };
}

function readItems(map: Fields, read: (map: Fields, key: string) => string | undefined): Items {
  return mapOf(map, (key) => {
    if (fits(key, dataKey)) return read(map, key);
    map.take(key);
    // Not repeated, since "password:hunter2" with its space left out is a key.
    return map.report('invalid', key, `a key must be ${describeForm(dataKey)}.`);
  });
}

function readBase64(map: Fields, key: string): string | undefined {
  const text = (map.text(key) ?? '').replaceAll(/[\r\n]/g, '');
  if (isBase64(text)) return text;
  return map.invalid(key, 'is not base64.', 'Put plain text under stringData, or encode it: printf %s VALUE | base64');
}
