import type { Group, JobSource } from '@roost/shared/job';
import type { Bundle, Resource } from '../bundle.ts';
import { quotingNone } from '../hide-in-job.ts';
import { quote } from '../quote.ts';
import { type BindUse, planBinds } from './binds.ts';
import { readDeclarations, readGrants, secretResource } from './grants.ts';
import { limits } from './limits.ts';
import { readMounts, readVolumes, type Volumes } from './mounts.ts';
import { readNetworks } from './networks.ts';
import { checkHostPorts } from './ports.ts';
import { readProject } from './project.ts';
import { Reading } from './reading.ts';
import { type Member, readMembers } from './relations.ts';
import type { ComposeRequest } from './request.ts';
import { Section } from './section.ts';
import { translateService } from './service-group.ts';

export interface ComposeBundle extends Bundle {
  readonly projectName: string;
  /** The anchor that the project's groups share. */
  readonly anchor: string;
}

/** Reads a project whole or not at all: a job with a group for each service, one for each global service, and secrets. */
export function readCompose(request: ComposeRequest): ComposeBundle {
  const reading = new Reading(request);
  return quotingNone(
    () => [...reading.secrets],
    () => translate(reading),
  );
}

function translate(reading: Reading): ComposeBundle {
  const { request } = reading;
  const project = readProject(reading);
  const { name: projectName } = project;
  const anchor = `project/${projectName}`;
  const root = new Section(reading, project.root, project.root.at, '');
  root.text('name');
  root.ignore(['version'], 'it is obsolete');
  root.ignore(['models'], 'Roost has no model runner');
  const services = root.child('services');
  const members = readMembers(services, project);
  const declarations = readDeclarations(root, project);
  const uses = mountsByService(members, readVolumes(root.child('volumes'), projectName), projectName);
  const bindUses = [...uses.values()].flat().filter(({ mount }) => mount.type === 'bind' && mount.source);
  const secretFiles = [...declarations.secret.values()].flatMap(({ file }) => file ?? []);
  const binds = planBinds(bindUses, root.child('x-roost').child('binds'), project, secretFiles);
  const networks = readNetworks(root.child('networks'), projectName);

  const groups = new Map<string, Group>();
  const around = { projectName, anchor, members, networks, binds, earlierGroups: groups };
  const translated = members.map((member) => {
    const grants = readGrants(member.section, declarations);
    const { group, published } = translateService(member, uses.get(member.name) ?? [], grants, around);
    groups.set(member.name, group);
    checkCarried(groups, member);
    return { published, secrets: grants.secrets };
  });
  checkHostPorts(translated.flatMap(({ published }) => published));
  checkOneNode(members, groups);
  const namespace = request.namespace || 'default';
  const used = new Set(translated.flatMap(({ secrets }) => secrets));
  const secrets = [...used].flatMap((secret) => secretResource(secret, namespace));
  root.finish();
  if (members.length === 0) {
    const hint = project.inactiveServices.size > 0 ? 'Choose some with --profile.' : undefined;
    services.invalid('', 'has no service to run.', hint);
  }
  reading.findings.throwProblems();

  const all = services.keys().flatMap((name) => groups.get(name) ?? []);
  const anchored = all.filter((group) => group.anchors);
  const jobs = [
    ...(anchored.length > 0 ? [jobResource(projectName, anchored, services, namespace)] : []),
    ...all
      .filter((group) => !group.anchors)
      .map((group) => jobResource(`${projectName}-${group.name}`, [group], services.child(group.name), namespace)),
  ];
  return { projectName, anchor, resources: [...secrets, ...jobs], notices: reading.findings.notices() };
}

/** A service's own mounts, after those that `volumes_from` lends it. */
function mountsByService(members: readonly Member[], volumes: Volumes, project: string): Map<string, BindUse[]> {
  const uses = new Map<string, BindUse[]>();
  for (const { name, section, needs } of members) {
    const lent = needs.flatMap(({ key, group, option }) =>
      (key === 'volumes_from' ? (uses.get(group) ?? []) : [])
        .filter(({ mount }) => mount.type !== 'tmpfs')
        .map((use) => ({ ...use, mount: { ...use.mount, isReadOnly: use.mount.isReadOnly || option === 'ro' } })),
    );
    if (needs.some(({ key }) => key === 'volumes_from')) {
      section.notice('volumes_from', 'shares what the file mounts, and no volume that only an image declares.');
    }
    const lends = members.some((other) =>
      other.needs.some(({ key, group }) => key === 'volumes_from' && group === name),
    );
    const own = readMounts(section, volumes, lends ? `${project}_${name}` : undefined);
    section.reading.grow(section.at, 64 * lent.length);
    uses.set(name, [...new Map([...lent, ...own].map((use) => [use.mount.target, use])).values()]);
  }
  return uses;
}

function checkCarried(groups: ReadonlyMap<string, Group>, { section }: Member): void {
  const files = [...groups.values()].flatMap(({ tasks }) => tasks.flatMap((task) => task.files ?? []));
  const sizeBytes = files.reduce((sum, file) => sum + Buffer.byteLength(file.contentBase64 ?? '', 'base64'), 0);
  if (sizeBytes <= limits.carriedBytes) return;
  const message = `With ${section.path}, the files that travel with the project pass the limit of ${limits.carriedBytes / 2 ** 20} MiB.`;
  const hint = 'Make the largest bind mount a lasting folder: x-roost: {binds: {./PATH: folder}}';
  throw section.reading.refusal(section.at, message, hint, 'too-large');
}

/** Swarm could put such services on different nodes. */
function checkOneNode(members: readonly Member[], groups: ReadonlyMap<string, Group>): void {
  const demands = new Map<string, { value: string; service: string }>();
  for (const { name, section } of members.filter(({ mode, replicas }) => mode !== 'global' && replicas > 0)) {
    for (const { attribute, value } of groups.get(name)?.constraints.filter(({ operator }) => operator === '=') ?? []) {
      const earlier = demands.get(attribute) ?? { value, service: name };
      demands.set(attribute, earlier);
      if (earlier.value === value) continue;
      const why = `a project runs on one node, and ${quote(earlier.service)} asks for another`;
      section.child('deploy').unsupported('placement', why, 'Split the project, or make the constraints agree.');
    }
  }
}

function jobResource(name: string, groups: readonly Group[], { reading, at }: Section, namespace: string): Resource {
  const text = reading.documents.map((document) => document.text).join('\n---\n');
  const source: JobSource = { format: 'compose', text, variableFlags: {}, variables: '' };
  const type = groups[0]?.anchors ? 'service' : 'system';
  const anywhere = { datacenters: ['*'], nodePool: 'all', constraints: [] };
  const job = { namespace, id: name, name, type, priority: 50, ...anywhere, meta: {}, groups, keptFields: [] } as const;
  const written = JSON.stringify(groups);
  const sensitive = [...reading.secrets].filter((value) => written.includes(JSON.stringify(value).slice(1, -1)));
  const marked = sensitive.length > 0 ? { ...job, sensitive } : job;
  return { type: 'job', kind: 'Job', namespace, name, place: reading.placeOf(at), job: marked, source };
}
