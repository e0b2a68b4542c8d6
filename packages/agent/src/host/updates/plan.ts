import { RoostError } from '@roost/shared/errors';
import type { HostContent, HostFile, HostOrder, HostUnit } from '@roost/shared/host-update';
import { commandFor, type Host } from './host.ts';
import type { Entry, Goal, Plan, UnitGoal, UnitPast } from './journal.ts';
import { ownerOf } from './owners.ts';
import { observeUnit } from './units.ts';

const unitFolder = '/etc/systemd/system';
const maskTarget = '/dev/null';

/** Works out the way there and the way back, and backs up what will change. It changes nothing on the host. */
export async function planUpdate({ content, isRollback }: HostOrder, host: Host): Promise<Plan> {
  const { verifications } = content;
  // The marker that called for the last reboot went with it, but what it put into effect is now taken back.
  const undoesReboot = isRollback && content.reboot === 'if-needed' && host.journal.current().hasRebooted;
  const reboot = undoesReboot ? 'always' : content.reboot;
  if (reboot === 'always') commandFor('reboot', host);
  for (const unit of content.units) for (const { name } of [unit, ...unit.dropIns]) checkName(name);
  const paths = await planPaths(content, host);
  const units = await planUnits(content.units, host);
  return {
    updates: isRollback ? [] : content.updates,
    verifications,
    reboot,
    forward: { paths: paths.forward, units: units.forward },
    back: { paths: paths.back, units: units.back },
    originals: { paths: paths.originals, units: units.originals },
  };
}

function checkName(name: string): void {
  if (/^[^-./\0][^/\0]*$/.test(name)) return;
  throw new RoostError('invalid', `${JSON.stringify(name)} is not the name of a unit or a drop-in.`, {
    hint: 'Write a name with no folder, such as "chrony.service" or "10-limits.conf".',
  });
}

type PathPlan = Record<'forward' | 'back' | 'originals', Goal['paths']>;

async function planPaths({ files, units }: HostContent, host: Host): Promise<PathPlan> {
  const originals = new Map(host.journal.current().originals.paths.map(({ path, entry }) => [path, entry]));
  const wanted = new Map<string, Entry>();
  const want = async (written: string, entryFor: (original: Entry) => Entry): Promise<void> => {
    const path = await host.files.resolve(written);
    if (wanted.has(path)) {
      throw new RoostError('invalid', `The config sets ${path} twice, once as ${written}.`, { hint: 'Keep one.' });
    }
    const original = originals.get(path) ?? (await host.files.backUp(path));
    originals.set(path, original);
    wanted.set(path, entryFor(original));
  };
  for (const file of [...files, ...units.flatMap(filesOf)]) {
    const sha256 = await host.files.keep(Buffer.from(file.contentBase64, 'base64'));
    const owner = await ownerOf(file, host);
    await want(file.path, () => ({ kind: 'file', sha256, mode: file.mode, ...owner }));
  }
  // A mask is a symlink in the place of the unit's file, so it is backed up and restored like any other path.
  for (const { name, isMasked, content } of units) {
    if (isMasked) await want(`${unitFolder}/${name}`, () => ({ kind: 'link', target: maskTarget }));
    else if (isMasked === false && content === undefined) await want(`${unitFolder}/${name}`, withoutMask);
  }
  const all = [...originals].map(([path, entry]) => ({ path, entry }));
  const back: { path: string; entry: Entry }[] = [];
  for (const { path } of all) back.push({ path, entry: await host.files.backUp(path) });
  return {
    forward: all.map(({ path, entry }) => ({ path, entry: wanted.get(path) ?? entry })),
    back,
    originals: all.filter(({ path }) => wanted.has(path)),
  };
}

function filesOf({ name, content, dropIns, isMasked }: HostUnit): HostFile[] {
  const fileOf = (path: string, text: string): HostFile => ({
    path: `${unitFolder}/${path}`,
    contentBase64: Buffer.from(text).toString('base64'),
    mode: 0o644,
  });
  const own = content === undefined || isMasked ? [] : [fileOf(name, content)];
  return [...own, ...dropIns.map((dropIn) => fileOf(`${name}.d/${dropIn.name}`, dropIn.content))];
}

function withoutMask(entry: Entry): Entry {
  return entry.kind === 'link' && entry.target === maskTarget ? { kind: 'absent', missingFolders: 0 } : entry;
}

async function planUnits(
  units: readonly HostUnit[],
  host: Host,
): Promise<{ forward: UnitGoal[]; back: UnitGoal[]; originals: UnitPast[] }> {
  const known = host.journal.current().originals.units;
  const leaving = known.filter((past) => !units.some(({ name }) => name === past.name));
  const forward = [...leaving.map(undo), ...units.map(goalOf)];
  const present: UnitPast[] = [];
  for (const { name, isEnabled, action } of forward) {
    const change = { isSwitched: isEnabled !== undefined, isRestarted: action !== undefined };
    present.push({ name, ...(await observeUnit(name, host)), ...change });
  }
  const originals = present.slice(leaving.length).map((now) => {
    const first = known.find(({ name }) => name === now.name) ?? now;
    const isSwitched = first.isSwitched || now.isSwitched;
    return { ...first, isSwitched, isRestarted: first.isRestarted || now.isRestarted };
  });
  return { forward, back: present.map(undo), originals };
}

function goalOf({ name, isEnabled, isMasked, restarts }: HostUnit): UnitGoal {
  if (isMasked) return { name, isEnabled: isEnabled === false ? false : undefined, action: 'stop' };
  return { name, isEnabled, action: restarts ? 'restart' : undefined };
}

function undo({ name, wasEnabled, wasActive, isSwitched, isRestarted }: UnitPast): UnitGoal {
  const isEnabled = isSwitched ? wasEnabled : undefined;
  if (wasActive) return { name, isEnabled, action: isRestarted ? 'restart' : undefined };
  // Enabling a unit is enough to have it started by a reboot.
  return { name, isEnabled, action: isRestarted || isSwitched ? 'stop' : undefined };
}
