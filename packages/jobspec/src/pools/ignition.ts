import type { Fields } from '../kubernetes/fields.ts';
import { scalarOf } from '../kubernetes/tree.ts';
import { quote } from '../quote.ts';
import { checkDropInName, defaultMode, type HostParts, parseMode } from './host-parts.ts';
import { readContents } from './ignition-contents.ts';
import { limits } from './limits.ts';
import { ignitionRules } from './unused-fields.ts';

/** Reads the files and units of a MachineConfig's `spec.config` into `parts`. */
export function readIgnition(spec: Fields, parts: HostParts, restarted: ReadonlySet<string>): void {
  const config = spec.child('config', ignitionRules.config);
  const ignition = config.child('ignition', ignitionRules.ignition);
  const files = config.child('storage', ignitionRules.storage).children('files', ignitionRules.file, limits.files);
  const units = config.child('systemd').children('units', {}, limits.units);
  const version = ignition.text('version');
  if (version === undefined) {
    if (files.length + units.length > 0) ignition.missing('version', 'Add version: 3.2.0');
  } else if (!/^(2\.[23]|3\.[0-5])\.0$/.test(version)) {
    ignition.unsupported('version', `Ignition ${quote(version)}`, 'It reads 2.2.0 to 3.5.0.');
  }
  for (const file of files) readFile(file, parts);
  for (const unit of units) readUnit(unit, parts, restarted);
}

function readFile(file: Fields, parts: HostParts): void {
  if (file.flag('overwrite') === false) {
    file.ignore('overwrite', "the host's own file is replaced, and comes back when the path leaves the config");
  }
  parts.addFile(
    { fields: file, key: 'path' },
    {
      path: file.requiredText('path'),
      content: readContents(file.child('contents', ignitionRules.contents), parts) ?? Buffer.alloc(0),
      mode: readMode(file) ?? defaultMode,
      user: readOwner(file.child('user')),
      group: readOwner(file.child('group')),
    },
  );
}

function readMode(file: Fields): number | undefined {
  const written = scalarOf(file.take('mode'));
  // In quotes, "420" might be meant either way.
  if (typeof written === 'string' && written.startsWith('0')) {
    return parseMode(written) ?? file.invalid('mode', 'must be octal, as in 0644, or decimal, as in 420.');
  }
  const mode = file.integer('mode', 0, 0o7777);
  // Decimal 644 is 01204: sticky, and unreadable by its owner. Decimal 420 and 504 are the usual 0644 and 0770.
  if (mode === undefined || !/^([567][0-7]{2}|4[04][04])$/.test(String(mode)) || (mode >= 500 && mode <= 511))
    return mode;
  const hint = `Write 0${mode}, or ${Number.parseInt(String(mode), 8)} in JSON.`;
  const complaint = `is ${mode} in decimal, which gives the permissions 0${mode.toString(8)}.`;
  if (mode > 0o777) return file.invalid('mode', complaint, hint);
  file.notice('mode', `${complaint} If that is not meant: ${hint}`);
  return mode;
}

function readOwner(owner: Fields): string | undefined {
  const [name, id] = [owner.text('name'), owner.integer('id', 0)];
  if (name !== undefined && id !== undefined) owner.invalid('id', 'cannot stand beside a name.', 'Keep one.');
  return name ?? id?.toString();
}

function readUnit(unit: Fields, parts: HostParts, restarted: ReadonlySet<string>): void {
  const name = unit.requiredText('name');
  // Ignition 2 also has "enable", whose false asks for nothing.
  const isEnabledOfOld = unit.flag('enable') || undefined;
  const dropIns = unit.children('dropins').map((fields) => ({
    name: checkDropInName({ fields, key: 'name' }, fields.requiredText('name')),
    content: fields.text('contents') ?? '',
  }));
  parts.addUnit(
    { fields: unit, key: 'name' },
    {
      name,
      content: unit.text('contents'),
      dropIns,
      isEnabled: unit.flag('enabled') ?? isEnabledOfOld,
      isMasked: unit.flag('mask'),
      restarts: restarted.has(name),
    },
  );
}
