import path from 'node:path';
import type { HostFile, HostUnit } from '@roost/shared/host-update';
import type { HostConfig } from '@roost/shared/pool';
import type { Fields } from '../kubernetes/fields.ts';
import { withoutUndefined } from '../optional.ts';
import { quote } from '../quote.ts';
import { readTimeoutMs } from './durations.ts';
import { limits } from './limits.ts';

export const defaultMode = 0o644;
const defaultTimeoutsMs = { update: 30 * 60_000, verify: 5 * 60_000 };

/** Where a part's name was written. In HCL that is the block's label, which has the key ''. */
interface Spot {
  readonly fields: Fields;
  readonly key: string;
}

/** Gathers one host config, and makes the checks that do not depend on how it was written. */
export class HostParts {
  readonly #files = new Map<string, HostFile>();
  readonly #units = new Map<string, HostUnit>();
  readonly #commands: { -readonly [Step in 'update' | 'verify']?: HostConfig[Step] } = {};
  #sizeBytes = 0;

  /** How much more content fits. */
  get roomBytes(): number {
    return Math.max(0, limits.configBytes - this.#sizeBytes);
  }

  addFile(spot: Spot, { content, ...file }: Omit<HostFile, 'contentBase64'> & { readonly content: Buffer }): void {
    const clash = [...this.#files.keys()].find((other) => isWithin(other, file.path) || isWithin(file.path, other));
    if (clash === file.path) refuse(spot, [`the path ${quote(clash)} is given twice.`, 'Keep one.']);
    else if (clash) {
      refuse(spot, [`${quote(clash)} and ${quote(file.path)} cannot both be files.`, 'Rename one of them.']);
    }
    refuse(spot, faultOfPath(file.path));
    for (const owner of [file.user, file.group]) {
      if (owner === undefined || /^\w[\w.@-]{0,63}\$?$/.test(owner)) continue;
      refuse(spot, [`${quote(owner)} is not a user or a group.`, 'Give one name or number for each of the two.']);
    }
    if (!this.#admits(spot, content.length, this.#files.size, 'files')) return;
    this.#files.set(file.path, withoutUndefined({ ...file, contentBase64: content.toString('base64') }));
  }

  addUnit(spot: Spot, unit: HostUnit): void {
    const { name, dropIns, isMasked } = unit;
    refuse(spot, faultOfUnitName(name));
    if (this.#units.has(name)) refuse(spot, [`the unit ${quote(name)} is given twice.`, 'Keep one.']);
    if (isMasked && (unit.isEnabled || unit.restarts)) {
      refuse(spot, [`${quote(name)} is masked, so it cannot be enabled or restarted.`, 'Remove one of the settings.']);
    }
    if (new Set(dropIns.map((each) => each.name)).size < dropIns.length) {
      refuse(spot, [`${quote(name)} has two drop-ins of one name.`, 'Rename one of them.']);
    }
    if (this.#admits(spot, sizeOfUnit(unit), this.#units.size, 'units')) this.#units.set(name, withoutUndefined(unit));
  }

  addCommand(step: 'update' | 'verify', spot: Spot, timeoutKey: string): void {
    const script = spot.fields.text(spot.key) ?? spot.fields.missing(spot.key, 'Give a command for /bin/sh.') ?? '';
    const timeoutMs = readTimeoutMs(spot.fields, timeoutKey) ?? defaultTimeoutsMs[step];
    if (this.#admits(spot, Buffer.byteLength(script))) this.#commands[step] = { script, timeoutMs };
  }

  hasUnit(name: string): boolean {
    return this.#units.has(name);
  }

  refuseAsTooLarge({ fields, key }: Spot): void {
    const message = `this takes the host config past the limit of ${limits.configBytes / 1024} KiB.`;
    fields.report('too-large', key, message, 'Have an update command download what is large.');
  }

  toConfig(head: Pick<HostConfig, 'name' | 'labels' | 'reboot'>): HostConfig {
    return { ...head, files: [...this.#files.values()], units: [...this.#units.values()], ...this.#commands };
  }

  #admits(spot: Spot, sizeBytes: number, count = 0, counted: 'files' | 'units' = 'files'): boolean {
    if (sizeBytes > this.roomBytes) this.refuseAsTooLarge(spot);
    else if (count >= limits[counted]) {
      const message = `a host config has at most ${limits[counted]} ${counted}.`;
      spot.fields.report('too-large', spot.key, message, 'Split it in two.');
    } else {
      this.#sizeBytes += sizeBytes;
      return true;
    }
    return false;
  }
}

export function sizeOfConfig({ files, units, update, verify }: HostConfig): number {
  const sizes = [
    ...files.map(({ contentBase64 }) => Buffer.byteLength(contentBase64, 'base64')),
    ...units.map(sizeOfUnit),
    ...[update, verify].map((command) => Buffer.byteLength(command?.script ?? '')),
  ];
  return sizes.reduce((sum, size) => sum + size, 0);
}

export function checkDropInName(spot: Spot, name: string): string {
  if (!/^[\w@][\w.@:-]{0,240}\.conf$/.test(name)) {
    refuse(spot, [`${quote(name)} is not the name of a drop-in.`, 'Write one such as "10-limits.conf", without "/".']);
  }
  return name;
}

/** Octal digits in quotes, as chmod takes them. */
export function parseMode(text: string): number | undefined {
  return /^(0o?)?[0-7]{3,4}$/.test(text) ? Number.parseInt(text.replace('o', ''), 8) : undefined;
}

/** Node's own decoder skips whatever it does not understand. */
export function decodeBase64(text: string): Buffer | undefined {
  const digits = text.replaceAll(/\s/g, '').replace(/={1,2}$/, '');
  return /^[A-Za-z\d+/]*$/.test(digits) && digits.length % 4 !== 1 ? Buffer.from(digits, 'base64') : undefined;
}

type Fault = readonly [message: string, hint: string];

function refuse({ fields, key }: Spot, fault: Fault | undefined): void {
  if (fault) fields.report('invalid', key, ...fault);
}

function faultOfPath(file: string): Fault | undefined {
  const subject = `the path ${quote(file)}`;
  const parts = file.split('/');
  if (parts.includes('..')) {
    const escapes = path.posix.normalize(`./${file}`).split('/')[0] === '..';
    return [
      `${subject} ${escapes ? 'escapes the root' : 'has ".." in it'}.`,
      'Write it in full from "/", without "..".',
    ];
  }
  if (!file.startsWith('/')) return [`${subject} is relative.`, 'Start it with "/", as in "/etc/motd".'];
  if (/\p{Cc}/u.test(file)) return [`${subject} has a control character.`, 'Remove it.'];
  if (Buffer.byteLength(file) > 1024 || parts.some((part) => Buffer.byteLength(part) > 255)) {
    return [`${subject} is too long.`, 'A path has at most 1,024 bytes, and each name in it 255.'];
  }
  if (file.endsWith('/') || file.endsWith('/.')) return [`${subject} is a folder.`, 'Name a file in it.'];
  const plain = path.posix.normalize(file);
  return plain === file ? undefined : [`${subject} has a needless "/" or ".".`, `Write ${quote(plain)}.`];
}

function faultOfUnitName(name: string): Fault | undefined {
  const stem = /^(.+)\.(service|socket|timer|target|mount|automount|swap|path|slice)$/.exec(name)?.[1];
  // systemctl would take a name that starts with "-" for a flag.
  const isPlain = /^[\w:][\w:.\\-]*(@[\w:.\\-]*)?$/.test(stem ?? name) && name.length <= 255;
  if (isPlain && stem) return undefined;
  const hint = isPlain
    ? `End it with its type, as in ${quote(`${name.replace(/\.\w*$/, '')}.service`)}.`
    : 'Write one such as "chrony.service", of letters, digits and : _ . - @';
  return [`${quote(name)} is not the name of a systemd unit.`, hint];
}

function isWithin(file: string, folder: string): boolean {
  return `${file}/`.startsWith(`${folder}/`);
}

function sizeOfUnit({ content = '', dropIns }: HostUnit): number {
  return dropIns.reduce((sum, each) => sum + Buffer.byteLength(each.content), Buffer.byteLength(content));
}
