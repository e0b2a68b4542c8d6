import type { JobSource } from '@roost/shared/job';

/** Only chooses the highlighting and the route. The server does the reading. */
export function formatOf(text: string): JobSource['format'] {
  const first = text.split('\n').find((line) => !/^\s*(?:#|\/\/|$)/.test(line)) ?? '';
  if (/^\s*[{[]/.test(first)) return isJsonManifest(text) ? 'kubernetes' : 'json';
  if (!/^\s*(?:---|%YAML|["']?[\w.-]+["']?:(?:\s|$))/.test(first)) return 'hcl2';
  return /^services:/m.test(text) && !/^kind:/m.test(text) ? 'compose' : 'kubernetes';
}

function isJsonManifest(text: string): boolean {
  // A job's strings may hold a manifest, but their quotes are then escaped.
  return /[^\\]"apiVersion"\s*:/.test(text) && !/"TaskGroups"\s*:/i.test(text);
}
