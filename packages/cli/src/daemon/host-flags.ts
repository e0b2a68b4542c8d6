import path from 'node:path';
import type { HostVolume } from '@roost/agent/host/offers';
import { type Consent, capabilityNamed, plainConsents } from '@roost/shared/consent';
import { RoostError } from '@roost/shared/errors';
import { choice, repeated } from '../flags.ts';

const plain = choice('power', plainConsents, 'a power over this host that jobs or its pool may use');

export const allowFlag = repeated<Consent>({
  valueName: plain.valueName,
  help: `${plain.help}, cap:NAME, runtime:NAME`,
  choices: plain.choices,
  parse(text, name): Consent {
    if (/^cap:\w+$/i.test(text)) return `cap:${capabilityNamed(text.slice('cap:'.length))}`;
    if (/^runtime:\S+$/.test(text)) return `runtime:${text.slice('runtime:'.length)}`;
    return plain.parse(text, name, undefined);
  },
});

export const hostVolumeFlag = repeated<HostVolume>({
  valueName: 'name=path',
  help: 'a folder that jobs may mount as a host volume; end it with :ro for read-only',
  parse(text, flag): HostVolume {
    const [, name, folder, mode] = /^([^=]+)=(.+?)(?::(ro|rw))?$/s.exec(text) ?? [];
    if (name && folder) return { name, path: path.resolve(folder), isReadOnly: mode === 'ro' };
    throw new RoostError('invalid', `${flag} takes name=path, such as media=/srv/media, not ${JSON.stringify(text)}.`);
  },
});

/** Of two with one name, the later wins. */
export function hostVolumesOf(...lists: (readonly HostVolume[] | undefined)[]): HostVolume[] | undefined {
  const byName = new Map(lists.flatMap((list) => list ?? []).map((volume) => [volume.name, volume]));
  return byName.size > 0 ? [...byName.values()] : undefined;
}
