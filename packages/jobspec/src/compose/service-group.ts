import { createHash } from 'node:crypto';
import type { DockerConfig, Mount } from '@roost/shared/driver-config';
import type { Group, Task } from '@roost/shared/job';
import type { CarriedFile } from '@roost/shared/task-files';
import { isVolumeName } from '@roost/shared/volume';
import { defaultMigrate } from '../nomad/model/defaults.ts';
import { withGpu } from '../nomad/model/gpus.ts';
import { nonEmpty, withoutUndefined } from '../optional.ts';
import { quote } from '../quote.ts';
import type { Bind, BindUse } from './binds.ts';
import { readContainer, readEnvironment, readStopSignal } from './container.ts';
import type { Grants } from './grants.ts';
import { lastingNames, readTmpfs } from './mounts.ts';
import { type Networks, readJoining } from './networks.ts';
import { readPlacement, readRestarting, readUpdate } from './policies.ts';
import { type Published, readPorts } from './ports.ts';
import { isSharing, type Member, startOrderOf } from './relations.ts';
import { readGpus, readResources } from './resources.ts';
import { readCatalogEntry } from './traefik.ts';

/** The project, as one of its services sees it. */
export interface Neighbourhood {
  readonly projectName: string;
  readonly anchor: string;
  readonly members: readonly Member[];
  readonly networks: Networks;
  readonly binds: ReadonlyMap<string, Bind>;
  /** Those that the service refers to are among them. */
  readonly earlierGroups: ReadonlyMap<string, Group>;
}

export interface Translated {
  readonly group: Group;
  readonly published: readonly Published[];
}

export function translateService(
  member: Member,
  uses: readonly BindUse[],
  grants: Grants,
  around: Neighbourhood,
): Translated {
  const { name, section: service } = member;
  const isGlobal = member.mode === 'global';
  const deploy = service.child('deploy');
  const joining = readJoining(service, aliasesOf(member, around), around.networks);
  const published = publishedBy(member, joining.networkMode);
  const ports = published.map(({ port }) => port);
  const storage = storageOf(uses, around.binds);
  const mounts = checkedMounts(member, [...storage.mounts, ...readTmpfs(service), ...grants.mounts]);
  const { resources, caps } = readResources(service);
  const { restart, ...afterEnding } = readRestarting(service, member.mode);
  const config = withoutUndefined<DockerConfig>({
    ...readContainer(service),
    ...caps,
    ...joining,
    ...sharedNamespacesOf(member, around),
    containerName: containerNameOf(member, around),
    ports: nonEmpty(ports.map(({ label }) => label)),
    mounts: nonEmpty(mounts),
  });
  const exclusive = exclusiveIn(config, published);
  const count = countOf(member, config, exclusive);
  const gpus = readGpus(service);
  const task: Task = withoutUndefined({
    // The tasks of a group share a folder of that name.
    name: name === 'alloc' ? 'alloc_' : name,
    config,
    user: service.text('user'),
    env: { ...gpus, ...readEnvironment(service) },
    expansion: 'none',
    meta: {},
    constraints: [],
    resources,
    files: nonEmpty([...storage.files, ...grants.files]),
    variableFiles: nonEmpty(grants.variableFiles),
    restart,
    killSignal: readStopSignal(service),
    killTimeoutMs: service.durationMs('stop_grace_period') ?? 10_000,
    logs: { isEnabled: true, maxFiles: 5, maxFileSizeMiB: 10 },
    services: [],
  });
  const hasNameless = mounts.some(({ type, source }) => type === 'volume' && source === '');
  const inTurn = exclusive ?? (hasNameless ? 'a nameless volume passes from one container to the next' : undefined);
  const update = readUpdate(deploy, { count, isGlobal, healthcheck: config.healthcheck, exclusive: inTurn });
  const group: Group = withoutUndefined({
    name,
    count,
    meta: {},
    constraints: readPlacement(deploy, count),
    update,
    ports,
    services: readCatalogEntry(service, `${around.projectName}-${name}`, ports, config.networkMode === 'host'),
    tasks: [gpus ? withGpu(task) : task],
    ...afterEnding,
    migrate: isGlobal ? undefined : defaultMigrate,
    anchors: isGlobal ? undefined : [{ name: around.anchor, volumes: lastingNames(mounts) }],
    startsAfter: nonEmpty(startOrderOf(member, around.members)),
    rolloutKey: rolloutKeyOf(member, around),
  });
  checkConditions(member, around);
  return { group, published: count > 0 ? published : [] };
}

/** Its own name, the one that Compose gives its container, and what `links` call it. */
function aliasesOf({ name, section }: Member, { projectName, members }: Neighbourhood): string[] {
  const links = members.flatMap(({ needs }) => needs.filter((need) => need.key === 'links' && need.group === name));
  const linked = links.flatMap(({ option }) => option ?? []).sort();
  return [name, section.text('container_name') ?? `${projectName}-${name}-1`, ...linked];
}

function publishedBy({ section, replicas }: Member, networkMode = ''): Published[] {
  const published = readPorts(section, replicas);
  if (published.length === 0 || !/^(host$|none$|service:|container:)/.test(networkMode)) return published;
  if (!networkMode.includes(':')) section.ignore(['ports'], `the network mode is ${networkMode}`);
  else section.invalid('ports', "cannot be published from another container's network.", 'Move them to that service.');
  return [];
}

function storageOf(uses: readonly BindUse[], binds: Neighbourhood['binds']): { mounts: Mount[]; files: CarriedFile[] } {
  const used = new Set<Bind>();
  const mounts = uses.map(({ mount }) => {
    const bind = mount.type === 'bind' ? binds.get(mount.source) : undefined;
    if (!bind) return mount;
    used.add(bind);
    const propagation = bind.mount.type === 'bind' ? undefined : mount.propagation;
    return withoutUndefined({ ...mount, creates: undefined, mustExist: undefined, propagation, ...bind.mount });
  });
  return { mounts, files: [...used].flatMap(({ files }) => files) };
}

function checkedMounts({ section }: Member, mounts: Mount[]): Mount[] {
  const targets = new Set<string>();
  for (const { target } of mounts) {
    if (target && targets.has(target)) section.invalid('', `mounts two things at ${quote(target)}.`, 'Remove one.');
    targets.add(target);
  }
  return mounts;
}

/** A container whose namespace others join needs a name that they can know. */
function containerNameOf({ name, section }: Member, { projectName, members }: Neighbourhood): string | undefined {
  const own = section.parsed('container_name', 'made of letters, digits and "_.-"', (text) =>
    isVolumeName(text) ? text : undefined,
  );
  const rival = own && members.find((other) => other.section.text('container_name') === own);
  if (rival && rival.name !== name) section.invalid('container_name', `is also that of ${quote(rival.name)}.`);
  const isJoined = members.some(({ needs }) => needs.some((need) => isSharing(need) && need.group === name));
  return own ?? (isJoined ? `${projectName}-${name}-1` : undefined);
}

function sharedNamespacesOf(member: Member, around: Neighbourhood): Partial<DockerConfig> {
  const entries = member.needs.filter(isSharing).flatMap(({ key, group }) => {
    const owner = around.members.find(({ name }) => name === group);
    if (!owner) return [];
    if (owner.replicas !== 1 || owner.mode === 'global' || member.mode === 'global') {
      const hint = `Give ${quote(group)} one replica, and make neither service global.`;
      member.section.unsupported(key, 'there is no single container to share with', hint);
    }
    return [[key === 'network_mode' ? 'networkMode' : `${key}Mode`, `container:${containerNameOf(owner, around)}`]];
  });
  return Object.fromEntries(entries);
}

/** A namespace ends with its container, so whoever has joined it is replaced along with it. */
function rolloutKeyOf({ needs }: Member, { earlierGroups }: Neighbourhood): string | undefined {
  const owners = needs.filter(isSharing).map(({ group }) => earlierGroups.get(group));
  const contents = owners.map((owner) => [owner?.tasks, owner?.ports, owner?.rolloutKey]);
  return owners.length > 0
    ? createHash('sha256').update(JSON.stringify(contents)).digest('hex').slice(0, 16)
    : undefined;
}

function exclusiveIn({ containerName, networks }: DockerConfig, published: readonly Published[]): string | undefined {
  const number = published.find(({ port }) => port.static)?.port.static;
  if (number) return `only one container can have the host's port ${number}`;
  if (containerName) return 'only one container can have its name';
  const hasAddress = networks?.some((network) => network.ipv4Address ?? network.ipv6Address);
  return hasAddress ? 'only one container can have its address' : undefined;
}

/** Swarm shares a host port among replicas. Without that, the port matters more than the number. */
function countOf({ section, replicas }: Member, config: DockerConfig, exclusive: string | undefined): number {
  if (replicas <= 1 || !exclusive) return replicas;
  if (section.text('container_name')) {
    section.invalid('container_name', `cannot name ${replicas} replicas.`, 'Remove it.');
  } else {
    const hint = config.ports && 'For more, leave out the host port and put a proxy in front.';
    section.child('deploy').notice('replicas', `is ${replicas}, but one runs: ${exclusive}.`, hint);
  }
  return 1;
}

/** A wait that could never end. */
function checkConditions({ section, needs }: Member, { earlierGroups }: Neighbourhood): void {
  for (const { group: name, condition } of needs) {
    const group = earlierGroups.get(name);
    if (condition !== 'completed' || !group?.anchors || group.mayComplete) continue;
    const complaint = `waits for ${quote(name)} to complete, but that is always restarted.`;
    section.invalid('depends_on', complaint, 'Give it restart: "no" or on-failure.');
  }
}
